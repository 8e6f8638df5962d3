"""The grounding study. `python -m bench.grounding` measures it and writes docs/design/grounding.md."""
