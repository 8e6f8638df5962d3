"""The grounding study. `python -m bench.grounding` measures it and writes docs/grounding.md."""
