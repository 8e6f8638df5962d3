"""The word lists of `words.toml`, and the stems by which words are compared."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import Any

DATA: dict[str, Any] = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


def _listed(key: str) -> frozenset[str]:
    return frozenset(DATA[key].split())


FILLER = _listed("filler")
CONNECTIVES = _listed("connectives")
VERDICT = _listed("verdict")
ASIDES = _listed("asides")
AUXILIARIES = _listed("auxiliaries")
COMMON = _listed("common")
COURTESY = _listed("courtesy")
HEDGES = _listed("hedges")
CONDITIONS = _listed("conditions")
GENERALITIES = _listed("generalities")
NECESSITIES = _listed("necessities")
ASSERTIONS = _listed("assertions")
CLOSURES = _listed("closures")
GROUNDS = _listed("grounds")
ABSENCES = _listed("absences")
NEARLY = _listed("nearly")
ELSEWHERE = _listed("elsewhere")
FOREIGN = _listed("foreign")
REFUSALS = _listed("refusals")
ACCEPTANCES = _listed("acceptances")
NEGATING = re.compile(DATA["negating"])
UNSETTLED = re.compile(DATA["unsettled"])
SWEEPING = re.compile(DATA["sweeping"])
STOCK = re.compile("|".join(rf"\b(?:{phrase})" for phrase in DATA["stock"]))
CORRECTIONS = re.compile(DATA["corrections"])
INSTRUCTIONS = re.compile(DATA["instructions"])
_NEGATIONS = _listed("negations")


def _trimmed(word: str) -> str:
    word = word.removesuffix("'s")
    if len(word) > 4:
        word = re.sub(r"(?:ies|ied)$", "y", word)
    word = re.sub(r"(?<=\w{3})(?:ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w{2})(\w)\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", word))


_SYNONYMS = {_trimmed(word): _trimmed(line.split()[0]) for line in DATA["synonyms"] for word in line.split()}


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    trimmed = _trimmed(word)
    return _SYNONYMS.get(trimmed, trimmed)


_OPPOSITES = {stem(word): stem(other) for word, other in DATA["opposites"].items()}


def opposite(word: str) -> str | None:
    """The stem of what a word denies: `domestic` denies `international`, and `unsigned` denies `signed`."""
    if is_negation(word) or NEGATING.fullmatch(word):
        return None  # it counts as a negation already
    if prefixed := re.fullmatch(r"(?:un|in|non|dis)(\w{4,})", word):
        return stem(prefixed[1])
    return _OPPOSITES.get(stem(word))


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def terms(words: Iterable[str]) -> frozenset[str]:
    """The stems of those words that name something."""
    idle = (
        FILLER
        | CONNECTIVES
        | CONDITIONS
        | GENERALITIES
        | NECESSITIES
        | ABSENCES
        | {"can", "cannot", "may", "or", "off"}
    )
    return frozenset(stem(word) for word in words if word not in idle and word[0].isalpha())
