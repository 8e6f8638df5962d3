"""A generated benchmark for `follows`. `python -m bench.follows --help` says how to run it."""
