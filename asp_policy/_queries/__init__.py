"""The questions that users ask, `check` and `decide`, and their results."""
