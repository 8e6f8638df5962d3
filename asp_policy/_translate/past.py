"""Past decisions as tests: read and checked before any call, and typed once there is a vocabulary."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from asp_policy._analysis.cases.files import CASE_KEYS, case_file
from asp_policy._base.errors import LimitError, PolicyError, error, nearest, needs, shorten
from asp_policy._base.files import cannot_read, read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._llm.requests import quoted
from asp_policy._model.claims import parse_claim
from asp_policy._model.fact_text import Unquoted, interpret_value, parse_cell
from asp_policy._model.facts import UNKNOWN
from asp_policy._model.model import Model
from asp_policy._model.paths import Paths
from asp_policy._model.records import Part
from asp_policy._translate.examples import Values
from asp_policy._translate.job import DraftVocabulary, Example, prompt_text
from asp_policy._translate.outline import one_line
from asp_policy._translate.schema import json_values
from asp_policy._translate.vocabulary import Demand

MOST_DECISIONS = 2000
_MOST_VALUES = 12  # of a column, for the prompt


@dataclass(frozen=True, slots=True)
class Decision:
    """With no `outputs` and no `claim` it is a row, of which only the vocabulary tells the outputs."""

    name: str
    source: str
    facts: dict[str, Any]
    outputs: dict[str, Any] = field(default_factory=dict)
    claim: str | None = None
    verdict: str | None = None

    def error(self, message: str, advice: str | None = None) -> PolicyError:
        return error("bad-case", f"in `{self.source}`, {self.name}: {message}", advice=advice)


class PastDecisions:
    def __init__(self, paths: Sequence[str], budget: Budget) -> None:
        self.notes: list[str] = []
        self.all: list[Decision] = []
        for path in paths:
            found = list(islice(_decisions(path, budget), MOST_DECISIONS + 1))
            if len(found) > MOST_DECISIONS:
                self.notes.append(f"Only {MOST_DECISIONS:,} of the decisions in {path} are used.")
            if passed_over := found.count(None):
                self.notes.append(
                    f"Cases in {path} that settle no output or claim, and are not used: {passed_over}."
                )
            if not any(found):
                raise error("bad-case", f"`{path}` holds no decision that could test a policy")
            self.all += filter(None, found[:MOST_DECISIONS])

    def check(self, model: Model | None, vocabulary: DraftVocabulary, budget: Budget) -> None:
        """Against what the user has supplied, which no model can put right."""
        known = _known(vocabulary)
        members = {f.path: f.values for f in vocabulary.schema.fields if f.closed and f.types == ("string",)}
        for decision in self.all:
            for name, value in decision.facts.items():
                is_fact = decision.outputs or decision.claim  # a row's other columns may be its results
                if is_fact and _folded(name) not in known and (advice := nearest(name, known.values())):
                    raise decision.error(f"`{shorten(name)}` is not in the schema or the vocabulary", advice)
                is_text = name in members and isinstance(value, str) and value != "null"
                if is_text and _folded(value) not in map(_folded, members[name]):
                    raise decision.error(f"the schema does not allow `{name}` to be `{shorten(value)}`")
            if model:
                _example(replace(decision, claim=None), model, vocabulary, budget, is_whole=False)

    def demand(self, vocabulary: DraftVocabulary) -> Demand:
        """The model is shown the names that they use, and never which facts led to which result."""
        known = _known(vocabulary)
        columns: dict[str, dict[str, None]] = {}
        for decision in self.all:
            for role, values in ("", decision.facts), (" (an output)", decision.outputs):
                for name, value in values.items():
                    if _folded(name) not in known:
                        columns.setdefault(one_line(name) + role, {})[shorten(one_line(str(value)))] = None
            if decision.claim:
                columns.setdefault("claims that were judged", {})[one_line(decision.claim)] = None
        lines = [f"{name}: {', '.join(sorted(islice(seen, _MOST_VALUES)))}" for name, seen in columns.items()]

        def misfit(model: Model) -> str | None:
            examples, problems = self.examples(model, vocabulary, Budget())
            return (
                f"it cannot read the past decisions: {problems[0]}" if len(problems) > len(examples) else None
            )

        text = prompt_text("vocabulary_past", columns=quoted("columns", "\n".join(lines))) if lines else ""
        return Demand(text, misfit)

    def examples(
        self, model: Model, vocabulary: DraftVocabulary, budget: Budget
    ) -> tuple[list[Example], list[str]]:
        """With the reason for each that this vocabulary cannot read."""
        found, problems = [], []
        for decision in self.all:
            try:
                found.append(_example(decision, model, vocabulary, budget, is_whole=True))
            except LimitError:
                raise
            except PolicyError as problem:
                problems.append(problem.diagnostics[0].message)
        return found, problems


def _known(vocabulary: DraftVocabulary) -> dict[str, str]:
    names = [name for entry in vocabulary.entries for name in (entry.name, *entry.former_names)]
    names += [re.split(r"[.\[]", field.path)[0] for field in vocabulary.schema.fields]
    names += [path for entry in vocabulary.entries for path in re.findall(r'from "([^".]*)', entry.type)]
    return {_folded(name): name for name in names}


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _example(
    decision: Decision, model: Model, vocabulary: DraftVocabulary, budget: Budget, *, is_whole: bool
) -> Example:
    names = {_folded(name): e.name for e in vocabulary.entries for name in e.former_names}
    names |= {_folded(name): name for name in (*model.inputs, *model.outputs)}

    def picked(values: Mapping[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
        found = {}
        for key, value in values.items():
            if (name := names.get(_folded(key), "")) in declared:
                kind = declared[name].type
                if isinstance(value, dict) and declared is model.inputs:
                    continue  # an object that a path leads into
                is_cell = isinstance(value, Unquoted) and kind.kind in ("set", "table")
                found[name] = (
                    parse_cell(value, kind, name) if is_cell else interpret_value(value, kind, budget)
                )
        return {name: value for name, value in found.items() if value is not UNKNOWN}

    paths, values = Paths(model.inputs), Values(model)
    is_row = not (decision.outputs or decision.claim)
    try:
        facts = picked(paths.named(decision.facts), model.inputs)
        rest = {key: value for key, value in decision.facts.items() if names.get(_folded(key)) not in facts}
        facts = values.facts(picked(rest, model.inputs) | facts)
        outputs = values.outputs(picked(decision.facts if is_row else decision.outputs, model.outputs))
        if decision.claim:
            parse_claim(decision.claim, model)
    except LimitError:
        raise
    except PolicyError as problem:
        raise decision.error(problem.diagnostics[0].message, problem.diagnostics[0].advice) from None
    if is_whole and (len(outputs) < len(decision.outputs) or not (outputs or decision.claim)):
        raise decision.error(
            f"no output is called {shorten(' or '.join(decision.outputs or decision.facts))}"
        )
    claim, verdict = decision.claim, decision.verdict
    bare = (claim or "").strip().removeprefix("not ")
    if bare in model.outputs and verdict in ("valid", "invalid"):
        outputs[bare] = (verdict == "valid") == (bare == str(claim).strip())
        claim = verdict = None
    return Example(decision.name, (), facts, outputs, os.path.basename(decision.source), claim, verdict)


def _decisions(path: str, budget: Budget) -> Iterator[Decision | None]:
    """None stands for one that cannot serve."""
    try:
        with open(path, "rb") as file:
            is_log = file.read(16) == b"SQLite format 3\0"
    except (OSError, ValueError) as problem:
        raise cannot_read(path, problem) from None
    extension = os.path.splitext(path)[1].lower()
    if is_log:
        return _from_log(path)
    if extension in (".yaml", ".yml"):
        return _from_case_file(path, budget)
    if extension in (".json", ".jsonl", ".ndjson"):
        values = json_values(path, budget)
        return _from_objects(path, values[0] if isinstance(values[0], list) else values)
    return _from_objects(path, _rows(path))


def _from_objects(path: str, rows: Any) -> Iterator[Decision]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise error("bad-case", f"in `{path}`, row {number} is not an object")
        yield _case(f"row {number}", path, row) or Decision(f"row {number}", path, row)


def _case(name: str, path: str, case: Mapping[str, Any]) -> Decision | None:
    facts, outputs = case.get("facts"), case.get("outputs") or {}
    if not (isinstance(facts, dict) and isinstance(outputs, dict)) or case.get("given"):
        return None
    settled = {key: value for key, value in outputs.items() if not isinstance(value, dict)}
    if case.get("claim") and case.get("verdict") in ("valid", "invalid"):
        return Decision(name, path, facts, settled, str(case["claim"]), str(case["verdict"]))
    return Decision(name, path, facts, settled) if settled else None


def _from_case_file(path: str, budget: Budget) -> Iterator[Decision | None]:
    fields = case_file(read_file(path, MAX_FACTS_BYTES, budget), path, budget)

    def facts_in(own: Mapping[str, Part]) -> dict[str, Any]:
        part = own.get("facts")
        return (
            {} if part is None or part.is_null else {key: item.value for key, item in part.fields().items()}
        )

    for part in fields["cases"].items() if "cases" in fields else ():
        own = part.fields(CASE_KEYS, "a key of a case")
        if "name" not in own:
            raise part.error("this case has no `name`")
        yield _case(
            one_line(own["name"].text()), path, part.value | {"facts": facts_in(fields) | facts_in(own)}
        )


def _from_log(path: str) -> Iterator[Decision | None]:
    from asp_policy._log.api import DecisionLog

    with DecisionLog(path) as log:
        for entry in log.search(limit=MOST_DECISIONS + 1):
            outputs = entry.result.get("outputs") if entry.method == "decide" else None
            settled = {name: item["value"] for name, item in (outputs or {}).items() if item.get("settled")}
            case = {"facts": entry.facts, "outputs": settled, "claim": entry.claim, "verdict": entry.verdict}
            yield None if entry.redacted else _case(f"decision {entry.id}", path, entry.request | case)


def _rows(path: str) -> Iterator[dict[str, Any]]:
    """Each cell as bare text. A dotted column is a path."""
    with needs("batch"):
        from asp_policy._rows.chunks import PROBLEM, Names
        from asp_policy._rows.sources import open_source

    with ExitStack() as resources:
        number = 0
        for chunk in open_source(path, Names([], ["*"]), resources, as_lines=False).chunks:
            for cells, problem in zip(chunk.cells.iter_rows(named=True), chunk.facts[PROBLEM], strict=True):
                number += 1
                if problem is not None:
                    raise error("bad-case", f"in `{path}`, row {number}: {problem}")
                row: dict[str, Any] = {}
                for column, cell in cells.items():
                    *keys, last = column.strip().split(".")
                    place = row
                    for key in keys:
                        if not isinstance(place := place.setdefault(key, {}), dict):
                            raise error(
                                "bad-case", f"in `{path}`, `{key}` is both a column and the start of one"
                            )
                    if cell is not None and str(cell).strip():
                        place[last] = Unquoted(cell) if isinstance(cell, str) else cell
                yield row
