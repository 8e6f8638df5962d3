"""A read-back as plain text: names in «», and each condition on a line."""

from asp_policy import Policy
from asp_policy._base.limits import Budget
from asp_policy._english.readback import read_back
from asp_policy._english.words import runs
from asp_policy._policy import engine_of


def plain(text):
    return "".join(f"«{run}»" if style == "name" else run for style, run in runs(text))


def _line(line):
    return plain(line.text) + (f" {{{'; '.join(map(_line, line.children))}}}" if line.children else "")


def _reading(reading):
    if reading.code:
        return f"CODE {reading.code}"
    ways = " OR ".join(" AND ".join(map(_line, way)) for way in reading.ways)
    scope = f"FOR ANY {plain(reading.variables)}: " if reading.variables else ""
    return scope + (f"IF {ways} THEN " if ways else "") + _line(reading.conclusion)


def read(policy):
    """A text for each reading, with the background first."""
    policy = Policy.parse(policy) if isinstance(policy, str) else policy
    found = read_back(engine_of(policy).program, Budget())
    return [_reading(reading) for group in (found.background, *found.rules.values()) for reading in group]
