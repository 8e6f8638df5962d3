"""Says what to install when an optional library is absent."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from asp_policy._errors import error


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Goes around the import of a library that comes with that extra."""
    try:
        yield
    except ImportError as problem:
        library = (problem.name or "a library").partition(".")[0]
        if library == __package__:  # a fault of ours, which installing would not mend
            raise
        advice = f'in asppolicy\'s folder, run `pip install ".[{extra}]"`'
        raise error(
            "not-installed", f"this needs `{library}`, which is not installed", advice=advice
        ) from None
