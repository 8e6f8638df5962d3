"""Checks whether a response obeys the constraints of an instruction."""
