"""Grounds a model into a circuit, with its inputs left as variables."""
