"""Interviews: which question to ask next, the answers so far, and their trace."""
