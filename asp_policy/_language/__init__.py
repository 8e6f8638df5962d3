"""Reads policies, claims and facts into one immutable model. Knows no solver."""
