"""Studies of `translate`: on two public policies, on planted mistakes, on a revision, and of its cost."""
