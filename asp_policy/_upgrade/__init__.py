"""Rewrites a policy of an earlier release, and the records beside it, so that they mean what they meant."""
