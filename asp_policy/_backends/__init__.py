"""Runs a circuit: on clingo, on Z3, as Python code or on columns."""
