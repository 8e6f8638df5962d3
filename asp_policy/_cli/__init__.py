"""The `asppolicy` command."""

from asp_policy._cli.commands import main

__all__ = ["main"]
