"""Worlds, verdicts, minimal sets and missing facts."""
