"""Users' regular expressions, with a limit on their size and on their time."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from asp_policy._base.errors import PolicyError, error, needs
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._follows import prose
from asp_policy._follows.measures import Reading, counted, excerpt

if TYPE_CHECKING:
    import regex

_LONGEST = 10_000
_LARGEST = 50_000  # elements, once the compiler has unrolled each repeat's minimum
# What `regex` and JSON Schema have beyond Python's syntax. Other escapes are matched only to be skipped.
_EXTENSION = r"(?s)(\\[pP](?:\{[\w=&^ -]++\}|[A-Z]))|\\.|(\(\?<)(?=\w)"


@lru_cache(256)
def compiled(pattern: str) -> regex.Pattern[str]:
    with needs("follows"):
        import regex

    if len(pattern) > _LONGEST:
        raise _refused(pattern, f"it has more than {_LONGEST:,} characters")
    # Python's parser sizes the pattern, so whatever the two parsers would read differently is refused.
    if re.search(r"\[:\^?[\w =]+:\]", pattern):
        raise _refused(pattern, r"it has a POSIX class; write \p{L}, \d or the like")
    if re.search(r"(?<!\\)(?:\\\\)*+\(\?(?:[a-zA-Z]*x|#)", pattern):
        raise _refused(pattern, "the flag x and comments are not supported")
    plain = re.sub(_EXTENSION, lambda part: r"\w" if part[1] else "(?P<" if part[2] else part[0], pattern)
    if re.search(r"(?<!\\)(?:\\\\)*+\{[\d<=]*+[deis][\ddeis<=,+]*+[}:]", plain):
        raise _refused(pattern, r"its braces would ask for an inexact match; write \{ for a brace")
    try:
        with warnings.catch_warnings(action="ignore"):
            if _size(import_module("re._parser").parse(plain)) > _LARGEST:
                raise _refused(pattern, "its repeats are too large; count with `matches` instead")
        return regex.compile(pattern, regex.VERSION0)
    except (re.error, regex.error) as problem:
        raise _refused(pattern, str(problem).partition(" at position")[0]) from None
    except (RecursionError, OverflowError, ValueError):
        raise _refused(pattern, "it is too deeply nested, or its repeats are too large") from None


def _size(node: Any) -> int:
    if isinstance(node, tuple) and node and str(getattr(node[0], "name", "")).endswith("_REPEAT"):
        least, _, body = node[1]
        return 1 + (int(least) + 1) * _size(body)
    parts = getattr(node, "data", node)
    return sum(map(_size, parts)) or 1 if isinstance(parts, list | tuple) else 0


def _refused(pattern: str, cause: str) -> PolicyError:
    return error("bad-pattern", f"the pattern {excerpt(pattern)} cannot be used: {cause}")


@contextmanager
def _limited(pattern: str, text: str, budget: Budget) -> Iterator[float]:
    """A second, and one more for each MB, so that a runaway leaves time for the other constraints."""
    budget.check()
    try:
        yield max(0.001, min(budget.remaining(), 1 + len(text) / 2**20))
    except (TimeoutError, MemoryError):
        # Not `Unknown`, which would have the scope's next part tried, and take as long again.
        raise limit_reached(f"the pattern {excerpt(pattern)} took too long") from None


def find(pattern: str, text: str, budget: Budget, whole: bool = False) -> str | None:
    with _limited(pattern, text, budget) as seconds:
        match = (compiled(pattern).fullmatch if whole else compiled(pattern).search)(text, timeout=seconds)
    return None if match is None else match[0]


def _as_seen_by(pattern: str, text: str) -> str:
    """With CRLF as it is, `$` and `\\n\\n` would miss. A pattern that names CR wants to see it."""
    return text if re.search(r"\r|\\(?:r|x0[dD]|u000[dD]|015)", pattern) else prose.plain_newlines(text)


def read_pattern(text: str, budget: Budget, pattern: str, whole: bool) -> Reading:
    text = _as_seen_by(pattern, text)
    found = find(pattern, text.strip() if whole else text, budget, whole)
    if found is not None:
        return Reading(1, f"{excerpt(found)} matches /{pattern}/")
    return Reading(
        0, f"{excerpt(text.strip())} does not match /{pattern}/" if whole else f"nothing matches /{pattern}/"
    )


def read_matches(text: str, budget: Budget, pattern: str) -> Reading:
    with _limited(pattern, text, budget) as seconds:
        found = len(compiled(pattern).findall(_as_seen_by(pattern, text), timeout=seconds))
    return Reading(found, f"/{pattern}/ matches {counted(found, 'time{s}').detail}")
