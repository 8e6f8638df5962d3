"""Reads policy documents into located sentences, and finds quotations in text."""
