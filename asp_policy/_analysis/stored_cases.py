"""The facts of the cases beside a policy, as samples for `lint` and `diff`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.model import Facts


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
