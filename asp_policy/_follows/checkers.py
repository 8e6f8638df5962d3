"""The library of checkers. Each reads its arguments, and gives the bounds that a text must meet."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from asp_policy._base.errors import PolicyError, error, guarded, nearest
from asp_policy._base.limits import Budget
from asp_policy._follows import ifeval, json_values, languages, measures
from asp_policy._follows.arguments import Arguments, mistake
from asp_policy._follows.measures import Bound, Check, Count, Edge, Feature, Occurrences, Reading, Unknown

JUDGE = "judge"
_Builder = Callable[[Arguments], Check]


def _count(measure: Count, given: Arguments) -> Check:
    return Check((given.compared(measure),))


def _matching(given: Arguments) -> tuple[bool, bool]:
    return given.flag("whole_word", True), given.flag("case_sensitive")


def _occurrences(given: Arguments) -> Check:
    return Check((given.compared(Occurrences(given.text("text"), *_matching(given))),))


def _keywords(low: int, high: int | None, either: bool, given: Arguments) -> Check:
    keywords, matching = given.texts("keywords"), _matching(given)
    return Check(tuple(Bound(Occurrences(keyword, *matching), low, high) for keyword in keywords), either)


def _edge(side: str, given: Arguments) -> Check:
    return Check((Bound(Edge(side, given.text("text").strip(), *_matching(given))),))


def _one_of(given: Arguments) -> Check:
    options, exact = given.texts("options"), given.flag("case_sensitive")
    return Check(tuple(Bound(Edge("whole", option.strip(), True, exact)) for option in options), either=True)


def _case(given: Arguments) -> Check:
    upper = given.choice("case", ("upper", "lower")) == "upper"
    return Check((Bound(measures.UPPER_CASE if upper else measures.LOWER_CASE),))


def _language(given: Arguments) -> Check:
    return Check(
        (Bound(Feature(languages.read_language, (languages.language_code(given.text("language")),))),)
    )


def _pattern(counts: bool, given: Arguments) -> Check:
    from asp_policy._follows import patterns

    patterns.compiled(pattern := given.text("pattern"))
    if counts:
        return Check((given.compared(Feature(patterns.read_matches, (pattern,), counts=True)),))
    return Check((Bound(Feature(patterns.read_pattern, (pattern, given.flag("whole")))),))


def _json(given: Arguments) -> Check:
    return Check((Bound(Feature(json_values.read_json, (given.flag("allow_fence"),))),))


def _json_schema(given: Arguments) -> Check:
    from asp_policy._follows import schemas

    schemas.validator(schema := json.dumps(given.data("schema")))
    return Check((Bound(Feature(schemas.read_schema, (schema, given.flag("allow_fence")))),))


LIBRARY: dict[str, _Builder] = {
    "characters": partial(_count, measures.CHARACTERS),
    "words": partial(_count, measures.WORDS),
    "sentences": partial(_count, measures.SENTENCES),
    "lines": partial(_count, measures.LINES),
    "paragraphs": partial(_count, measures.PARAGRAPHS),
    "bullets": partial(_count, measures.BULLETS),
    "capital_words": partial(_count, measures.CAPITAL_WORDS),
    "placeholders": partial(_count, measures.PLACEHOLDERS),
    "highlights": partial(_count, measures.HIGHLIGHTS),
    "occurrences": _occurrences,
    "matches": partial(_pattern, True),
    "contains": partial(_keywords, 1, None, False),
    "contains_any": partial(_keywords, 1, None, True),
    "excludes": partial(_keywords, 0, 0, False),
    "starts_with": partial(_edge, "start"),
    "ends_with": partial(_edge, "end"),
    "one_of": _one_of,
    "pattern": partial(_pattern, False),
    "case": _case,
    "language": _language,
    "json": _json,
    "json_schema": _json_schema,
}
_registered: dict[str, _Builder] = {}


def build_check(name: str, given: Arguments) -> Check:
    if name in ifeval.TYPES:
        return ifeval.build_check(name, given)
    if builder := LIBRARY.get(name) or _registered.get(name):
        return builder(given)
    advice = nearest(name, [*LIBRARY, *ifeval.TYPES, *_registered, JUDGE])
    raise mistake(f"`{name[:60]}` is not a checker", advice or "add your own with `register_checker`")


@guarded
def register_checker(name: str, function: Callable[..., object]) -> None:
    """Lets constraints that are read from now on say `check: name`.

    `function(text, **arguments)` returns true, false or None for unknown; or a count, if the constraint
    has a comparison; or a pair of that and a detail.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise error("usage", f"a checker's name is lower-case letters, digits and underscores, not {name!r}")
    if name in LIBRARY or name == JUDGE:
        raise error("usage", f"`{name}` is a built-in checker, and cannot be replaced")
    if not callable(function):
        raise error("usage", f"a checker must be a function, not {type(function).__name__}")
    _registered[name] = partial(_custom, name, function)


def _custom(name: str, function: Callable[..., object], given: Arguments) -> Check:
    import inspect

    counts, arguments = given.compares(), given.rest()
    try:
        inspect.signature(function).bind("", **arguments)
    except TypeError as problem:
        raise mistake(f"the arguments do not fit `{name}`: {problem}") from None
    except ValueError:  # some built-in functions have no signature
        pass
    measure = Feature(_read_custom, (name, function, json.dumps(arguments, sort_keys=True), counts), counts)
    return Check((given.compared(measure) if counts else Bound(measure),))


def _read_custom(
    text: str, budget: Budget, name: str, function: Any, arguments: str, counts: bool
) -> Reading:
    try:
        answer = function(str(text), **json.loads(arguments))
    except PolicyError:
        raise
    except Exception as failure:
        raise error(
            "checker", f"the checker `{name}` failed: {type(failure).__name__}: {failure}"
        ) from failure
    value, detail = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
    if value is None:
        raise Unknown(detail or f"`{name}` cannot tell")
    if type(value) is not (int if counts else bool) or value < 0:
        wanted = "a count, as the constraint has a comparison" if counts else "true, false or None"
        raise error("checker", f"the checker `{name}` returned {repr(answer)[:60]}, not {wanted}")
    return Reading(value, str(detail or f"`{name}` gives {str(value).lower()}"))
