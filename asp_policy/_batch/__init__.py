"""Judges many cases: in columns where that is certain, and else one by one, on any number of workers."""
