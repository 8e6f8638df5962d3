"""Replays the recorded runs of tau-bench's airline tasks through the guard."""
