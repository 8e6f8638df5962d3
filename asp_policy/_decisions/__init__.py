"""Turns DMN models and decision tables in spreadsheets into policies."""
