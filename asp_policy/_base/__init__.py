"""Plumbing that knows nothing of policies."""
