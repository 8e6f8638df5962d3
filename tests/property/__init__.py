"""Seeded comparisons of the public API with the oracles."""
