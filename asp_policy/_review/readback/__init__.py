"""Reads rules back in plain English, from their logic alone."""
