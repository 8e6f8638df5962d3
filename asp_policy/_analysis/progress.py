"""How a long analysis says what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], object]


def silent(doing: str) -> None:
    """The `Progress` of a caller who does not watch."""
