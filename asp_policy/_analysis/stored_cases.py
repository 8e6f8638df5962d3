"""Real cases for `lint` and `diff`: those beside a policy, and those that the caller brings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error, needs
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.model import Facts, Model

NamedCase = tuple[str, object]  # facts as a caller gives them, or the error that kept them from being read


def stored_facts(engine: Engine, budget: Budget) -> list[Facts]:
    """A case that cannot be read is passed over: to report it is the job of `test`."""
    if not os.path.isfile(engine.model.file):
        return []
    from asp_policy._analysis.cases.files import beside, read_cases

    try:
        cases = read_cases(beside(engine.model.file), engine.model, budget)
    except PolicyError:
        return []
    return readable(engine, (case.facts for case in cases), budget)


def named_cases(cases: Any, old: Model, new: Model, budget: Budget) -> Iterator[NamedCase]:
    """From a case file, whatever `batch` reads, or an iterable of facts."""
    cases = os.fsdecode(cases) if isinstance(cases, os.PathLike) else cases
    if isinstance(cases, str) and cases.lower().endswith((".yaml", ".yml")):
        from asp_policy._analysis.cases.files import read_cases

        # Its claims may name what only one of the policies has.
        either = replace(new, inputs={**old.inputs, **new.inputs}, outputs={**old.outputs, **new.outputs})
        either = replace(either, data={**old.data, **new.data})
        yield from ((case.name, case.facts) for case in read_cases(cases, either, budget))
    elif isinstance(cases, str) or type(cases).__module__.partition(".")[0] in ("polars", "pandas"):
        with needs("batch"):
            from asp_policy._rows.sources import rows_of
        yield from ((f"row {number}", row) for number, row in enumerate(rows_of(cases, [new, old]), 1))
    elif isinstance(cases, Iterable) and not isinstance(cases, Mapping | bytes):
        yield from ((f"case {number}", case) for number, case in enumerate(cases, 1))
    else:
        raise error(
            "usage", f"the cases must be a path, a frame or a list of facts, not {type(cases).__name__}"
        )


def readable(engine: Engine, cases: Iterable[object], budget: Budget) -> list[Facts]:
    """The cases that the policy does not refuse."""
    found = []
    for case in cases:
        try:
            found.append(engine.reader.read(case, budget))
        except LimitError:
            raise
        except PolicyError:
            continue
    return found
