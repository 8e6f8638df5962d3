"""An airline's support agent behind a guard. Run it with `python -m rules.airline`."""
