"""Judges prose against a policy: a model restates it, and code decides how far to trust the restatement."""
