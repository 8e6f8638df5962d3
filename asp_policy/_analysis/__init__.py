"""Questions about a policy as a whole, and not about one case."""
