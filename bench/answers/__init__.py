"""Measures `verify` with a real model: run `python -m bench.answers --help`."""
