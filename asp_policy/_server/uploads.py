"""Reads the file that someone opens in the case page, with the readers that the commands use."""

from __future__ import annotations

import os
import re
import tempfile
from base64 import b64decode
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error, needs
from asp_policy._base.files import decode
from asp_policy._base.limits import Budget
from asp_policy._base.results import FORMAT
from asp_policy._engine import Engine
from asp_policy._model.fact_text import load_facts
from asp_policy._model.facts import not_a_mapping
from asp_policy._model.model import Model, identity
from asp_policy._model.values import write_facts
from asp_policy._rows.cells import one_line
from asp_policy._service.arguments import bad_request
from asp_policy._syntax.json_data import parse_json

MOST_CASES = 1000

_Case = tuple[str | None, object]  # its name, and its facts or why they cannot be read


def read_upload(engine: Engine, name: str, content: str, seconds: float) -> dict[str, Any]:
    """Each case has `facts`, as a result writes them, or an `error`. The name only tells the format."""
    try:
        data = b64decode(content, validate=True)
    except ValueError:
        raise bad_request("`content` must be the file's bytes in Base64") from None
    extension = found[0].lower() if (found := re.search(r"\.[A-Za-z]{1,8}\Z", name)) else ""
    with engine.budget(seconds) as budget, tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, f"upload{extension}"), "wb") as file:
            file.write(data)
        try:
            cases = list(islice(_cases_in(path, data, engine.model, budget), MOST_CASES + 1))
        except LimitError:
            raise
        except PolicyError as problem:
            raise _about(name, path, problem) from None
        if len(cases) > MOST_CASES:
            message = f"`{name}` has more than the {MOST_CASES:,} cases that the page takes"
            raise error("too-large", message, advice="judge it with `asppolicy batch`")
        read = [{"name": label, **_read(engine, facts, budget)} for label, facts in cases]
    return {"cases": read, "policy": identity(engine.model), "format": FORMAT}


def _cases_in(path: str, data: bytes, model: Model, budget: Budget) -> Iterable[_Case]:
    if path.endswith((".yaml", ".yml")):
        text = decode(data, path)
        if "cases" not in model.inputs and re.search(r"""^["']?cases["']? *:""", text, re.MULTILINE):
            return _test_cases(text, path, model, budget)
        return [(None, load_facts(path, model, budget))]
    if path.endswith(".json"):
        text = decode(data, path)
        if text.lstrip().startswith("[") and isinstance(listed := parse_json(text, path, budget), list):
            return [(None, not_a_mapping(None) if facts is None else facts) for facts in listed]
        if not re.search(r"\} *\n\{", text):  # or else it is JSON Lines
            return [(None, load_facts(path, model, budget))]
    with needs("batch"):
        from asp_policy._rows.sources import named_rows
    return named_rows(path, [model])


def _test_cases(text: str, path: str, model: Model, budget: Budget) -> Iterator[_Case]:
    from asp_policy._analysis.cases.files import parse_cases

    for case in parse_cases(text, path, model, budget):
        if case.given or case.data:  # without which its verdict might be another
            message = "this case has a `given` or its own `data`"
            yield case.name, error("usage", message, advice="run it with `asppolicy test`")
        else:
            yield case.name, case.facts


def _read(engine: Engine, facts: object, budget: Budget) -> dict[str, Any]:
    try:
        if isinstance(facts, PolicyError):
            raise facts
        return {"facts": write_facts(engine.model, engine.reader.read(facts, budget))}
    except LimitError:
        raise
    except PolicyError as problem:
        return {"error": one_line(problem)}


def _about(name: str, path: str, problem: PolicyError) -> PolicyError:
    """The problem, with its line, and with the name that the user knows the file by."""
    worded = []
    for one in problem.diagnostics:
        place = f"line {one.span.line}: " if one.span else ""
        worded.append(replace(one, message=place + one.message.replace(path, name), span=None))
    return PolicyError(*worded)
