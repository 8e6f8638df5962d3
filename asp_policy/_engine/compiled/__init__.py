"""Runs the stratified part of a ground program as Python code. What that cannot settle is the solver's."""
