"""Evaluates rules over data on demand, from the arguments that are known, as joins over plain tuples."""
