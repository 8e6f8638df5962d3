"""Reads cases, or the rows of a data table, from CSV, a workbook, JSON Lines, Parquet or a frame."""
