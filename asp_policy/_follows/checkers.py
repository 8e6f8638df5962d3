"""The library of checkers, and the reading of constraints that name them.

Each checker reads its arguments, and gives the bounds that a text must meet.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, guarded, nearest
from asp_policy._base.limits import Budget
from asp_policy._follows import ifeval, json_values, measures
from asp_policy._follows.json_values import read_schema, validator
from asp_policy._follows.measures import (
    Bound,
    Count,
    Edge,
    Feature,
    Measurement,
    Occurrences,
    TextCheck,
    Unknown,
    compiled,
    language_code,
    read_language,
    read_matches,
    read_pattern,
)
from asp_policy._follows.syntax import (
    OPERATORS,
    Arguments,
    Connective,
    Constraint,
    Formula,
    mistake,
    parse_formula,
    parse_scope,
    uses,
)

JUDGE = "judge"
_Builder = Callable[[Arguments], TextCheck]
_registered: dict[str, _Builder] = {}


FORMAT = 1
ID = r"\w[\w:.#-]{0,99}"


MOST_CONSTRAINTS = 1000


def _count(measure: Count, given: Arguments) -> TextCheck:
    return TextCheck((given.compared(measure),))


def _matching(given: Arguments) -> tuple[bool, bool]:
    return given.flag("whole_word", True), given.flag("case_sensitive")


def _occurrences(given: Arguments) -> TextCheck:
    return TextCheck((given.compared(Occurrences(given.text("text"), *_matching(given), as_read=True)),))


def _keywords(low: int, high: int | None, either: bool, given: Arguments) -> TextCheck:
    keywords, matching = given.texts("keywords"), _matching(given)
    phrases = (Occurrences(keyword, *matching, as_read=True) for keyword in keywords)
    return TextCheck(tuple(Bound(phrase, low, high) for phrase in phrases), either)


def _edge(side: str, given: Arguments) -> TextCheck:
    return TextCheck((Bound(Edge(side, given.text("text").strip(), *_matching(given))),))


def _one_of(given: Arguments) -> TextCheck:
    options, exact = given.texts("options"), given.flag("case_sensitive")
    return TextCheck(
        tuple(Bound(Edge("whole", option.strip(), True, exact)) for option in options), either=True
    )


def _case(given: Arguments) -> TextCheck:
    upper = given.choice("case", ("upper", "lower")) == "upper"
    return TextCheck((Bound(measures.UPPER_CASE if upper else measures.LOWER_CASE),))


def _language(given: Arguments) -> TextCheck:
    return TextCheck((Bound(Feature(read_language, (language_code(given.text("language")),))),))


def _pattern(counts: bool, given: Arguments) -> TextCheck:
    compiled(pattern := given.text("pattern"))
    if counts:
        return TextCheck((given.compared(Feature(read_matches, (pattern,), counts=True)),))
    return TextCheck((Bound(Feature(read_pattern, (pattern, given.flag("whole")))),))


def _json(given: Arguments) -> TextCheck:
    return TextCheck((Bound(Feature(json_values.read_json, (given.flag("allow_fence"),))),))


def _json_schema(given: Arguments) -> TextCheck:
    validator(schema := json.dumps(given.data("schema")))
    return TextCheck((Bound(Feature(read_schema, (schema, given.flag("allow_fence")))),))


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


def build_check(name: str, given: Arguments) -> TextCheck:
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


def _custom(name: str, function: Callable[..., object], given: Arguments) -> TextCheck:
    import inspect

    counts, arguments = given.compares(), given.rest()
    try:
        inspect.signature(function).bind("", **arguments)
    except TypeError as problem:
        raise mistake(f"the arguments do not fit `{name}`: {problem}") from None
    except ValueError:  # some built-in functions have no signature
        pass
    measure = Feature(_read_custom, (name, function, json.dumps(arguments, sort_keys=True), counts), counts)
    return TextCheck((given.compared(measure) if counts else Bound(measure),))


def _read_custom(
    text: str, budget: Budget, name: str, function: Any, arguments: str, counts: bool
) -> Measurement:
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
    return Measurement(value, str(detail or f"`{name}` gives {str(value).lower()}"))


def read_constraint(entry: object, default_id: str) -> Constraint:
    if not isinstance(entry, Mapping):
        raise mistake("it must be a mapping with the key `check`")
    given = Arguments(entry)
    name = given.optional_text("id") or default_id
    if not re.fullmatch(ID, name) or name.lower() in OPERATORS:
        raise mistake("an id is one word of letters, digits and _ - . : #, and not an operator such as `and`")
    summary, quote, fallback = map(given.optional_text, ("summary", "quote", "fallback"))
    soft = given.flag("soft")
    scope = parse_scope(given.texts("scope")) if given.has("scope") else ()
    checker = given.text("check")
    criterion = given.text("criterion") if checker == JUDGE else None
    check = None if checker == JUDGE else build_check(checker, given)
    given.finish()
    return Constraint(
        name, scope, check, criterion, soft, summary, quote, fallback, {"id": name, **given.read}
    )


class Misread(PolicyError):
    """`path` leads to the part at fault, so that a file's reader can point at its line."""

    path: tuple[str | int, ...] = ()


def read_constraints(document: Mapping[str, Any]) -> tuple[tuple[Constraint, ...], Formula, dict[str, Any]]:
    top = Arguments({key: value for key, value in document.items() if key != "constraints"})
    if top.has("format") and top.number("format", 1) > FORMAT:
        message = (
            f"the constraints are in format {top.number('format')}, and this version reads format {FORMAT}"
        )
        raise error("later-format", message, advice="upgrade asppolicy")
    top.has("constraints")
    top.optional_text("instruction")
    top.optional_text("split_by")
    texts = top.texts("formula") if top.has("formula") else []
    top.finish()
    entries = document.get("constraints")
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= MOST_CONSTRAINTS:
        raise mistake(f"`constraints` must be a list of 1 to {MOST_CONSTRAINTS:,} constraints")
    items: list[Constraint] = []
    positions: dict[str, int] = {}
    for at, entry in enumerate(entries):
        try:
            items.append(read_constraint(entry, f"c{at + 1}"))
            if positions.setdefault(items[-1].id, at) != at:
                raise mistake("an earlier constraint has the same id")
        except LimitError:
            raise
        except PolicyError as problem:
            name = entry.get("id") if isinstance(entry, Mapping) else None
            label = f"constraint `{name[:100]}`: " if isinstance(name, str) else f"constraint {at + 1}: "
            raise _at(problem, ("constraints", at), label) from None
    try:
        formula = combined(texts, positions, [item.soft for item in items])
    except PolicyError as problem:
        raise _at(problem, ("formula",), "") from None
    data = {"format": FORMAT, **top.read, "constraints": [item.data for item in items]}
    return tuple(items), formula, data


def combined(texts: list[str], positions: Mapping[str, int], soft: list[bool]) -> Formula:
    """A hard constraint that no formula names must hold too."""
    parts = [parse_formula(text, positions) for text in texts]
    named = {at for part in parts for at, _ in uses(part)}
    for name, at in positions.items():
        if soft[at] and at in named:
            message = f"the formula names `{name}`, which is soft and so cannot change the verdict"
            raise error("bad-formula", message, advice="make it hard, or leave it out of the formula")
    return Connective("and", (*parts, *(at for at in positions.values() if not soft[at] and at not in named)))


def _at(problem: PolicyError, path: tuple[str | int, ...], label: str) -> Misread:
    first = problem.diagnostics[0]
    placed = Misread(Diagnostic(first.code, label + first.message, advice=first.advice))
    placed.path = path
    return placed
