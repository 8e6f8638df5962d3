"""Measures `verify` and `answer` on model-labelled conversations: run `python -m bench.answers --help`."""
