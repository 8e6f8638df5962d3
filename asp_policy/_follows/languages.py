"""Says which language a text is in, from the profiles that come with `langdetect`."""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module
from typing import Any

from asp_policy._base.errors import error, needs
from asp_policy._base.limits import Budget
from asp_policy._follows.measures import Reading, Unknown

_WINDOWS, _WINDOW = 40, 250  # a longer text is sampled evenly, so that its start does not speak for it all
_FEWEST_LATIN_LETTERS = 20  # below which the detector is confident, and often wrong


def _library() -> Any:
    with needs("follows"):
        return import_module("langdetect.detector_factory")


def language_code(code: str) -> str:
    """The ISO 639-1 code in a tag such as `pt-BR`. One that can never be detected is refused."""
    known = sorted({name[:2] for name in os.listdir(_library().PROFILES_DIRECTORY)})
    bare = code.lower().replace("_", "-").partition("-")[0]
    if bare not in known:
        message = f"`{code[:40]}` is not the code of a language that can be detected"
        raise error("bad-constraint", message, advice=f"expected one of {', '.join(known)}")
    return bare


@cache
def _factory() -> Any:
    """Our own, as the library's shared one is seeded by chance, and loads in the file system's order."""
    library, profiles = _library(), []
    for name in sorted(os.listdir(library.PROFILES_DIRECTORY)):
        with open(os.path.join(library.PROFILES_DIRECTORY, name), encoding="utf-8") as file:
            profiles.append(file.read())
    factory = library.DetectorFactory()
    factory.load_json_profile(profiles)
    factory.set_seed(0)
    return factory


def read_language(text: str, budget: Budget, code: str, best_guess: bool = False) -> Reading:
    if len(text) > _WINDOWS * _WINDOW:
        starts = (len(text) * at // _WINDOWS for at in range(_WINDOWS))
        sample = " ".join(text[start : start + _WINDOW - 1] for start in starts)
    else:
        sample = text
    letters = [c for c in sample if c.isalpha()]
    if not letters and not any(map(str.isalpha, text)):
        return Reading(0, f"has no letters, so it is not in `{code}`")
    if not best_guess and len(letters) < _FEWEST_LATIN_LETTERS and all(c < "\u0250" for c in letters):
        raise Unknown("too short to tell its language")
    detector = _factory().create()
    detector.append(sample.lower())  # it skips words in capitals
    try:
        guesses = detector.get_probabilities()
    except _library().LangDetectException:
        guesses = []
    if not guesses or (guesses[0].prob < 0.5 and not best_guess):
        raise Unknown("its language is unclear")
    found = guesses[0].lang[:2]
    return Reading(found == code, f"the language is `{found}`" + ("" if found == code else f", not `{code}`"))
