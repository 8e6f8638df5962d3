"""Puts values, rules and explanations into words."""
