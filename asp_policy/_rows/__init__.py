"""Reads many cases from CSV, JSON Lines, Parquet or a frame, for `batch` and `diff`."""
