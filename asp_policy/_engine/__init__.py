"""Grounds a policy, and answers "is there a world where...". The only package that drives a solver."""
