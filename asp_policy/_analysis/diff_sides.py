"""What one policy, asked alone, makes of a complete case."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from asp_policy._analysis.effort import Unproved
from asp_policy._analysis.sides import blame
from asp_policy._backends.solver import Solver
from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._circuit.estimate import Estimate
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import Formula
from asp_policy._model.model import Facts
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.check import check
from asp_policy._queries.decide import decide
from asp_policy._queries.results import CheckResult, CitedRule, DecideResult, cited_rule


class Trial:
    """`case` is JSON. The policy reads the inputs and the columns that it declares, as a user's facts."""

    def __init__(self, engine: Engine, case: dict[str, Any], budget: Budget) -> None:
        self.budget = budget
        self._engine = engine
        own = {}
        for name, declared in engine.model.inputs.items():
            value, columns = case.get(name), dict(declared.type.columns)
            if columns and isinstance(value, list) and all(isinstance(row, dict) for row in value):
                value = [{key: row[key] for key in row if key in columns} for row in value]
            own[name] = value
        self.facts: Facts | None = None  # None if the policy refuses them
        try:
            self.facts = FactReader(engine.model).read(own, budget)
        except LimitError:
            raise
        except PolicyError:
            pass
        self._decided: dict[str, dict[str, Any]] = {}

    def _inquiry(self, question: Question) -> Inquiry:
        assert self.facts is not None
        return Inquiry(self._engine, question, self.facts, self.budget)

    @lazy
    def status(self) -> tuple[str, list[int]]:
        """Whether the case gets a sound result and, if not, the rules to blame."""
        if self.facts is None:
            return "rejected", []
        inquiry = self._inquiry(Question())
        rest, solver = inquiry.view.rest, inquiry.view.solver
        if not Solver(rest.circuit, self.budget).exists([rest.admissible]):
            return "excluded", self._excluding(inquiry)
        solver.load(fault.literal for fault in rest.faults)
        if answer := solver.find([rest.answered, rest.faulty]):
            status = "partly faulty" if solver.exists([rest.world]) else "fault"
            breaks = [fault for fault in rest.faults if answer.holds(fault.literal)]
        elif solver.exists([rest.world]):
            status, breaks = "ok", []
        else:
            status, breaks = "conflict", blame(inquiry)
        return status, [item.rule for item in breaks if item.rule is not None]

    def _excluding(self, inquiry: Inquiry) -> list[int]:
        grounding = self._engine.pose(inquiry.question, inquiry.facts, self.budget).grounding
        known = Estimate(grounding.circuit, self._engine.values_in(grounding, inquiry.facts)[0], self.budget)
        return [
            item.rule for item in grounding.excluded if item.rule is not None and known.certain(item.literal)
        ]

    def _output(self, name: str) -> dict[str, Any]:
        if name not in self._decided:
            result = decide(self._inquiry(Question(outputs=(name,))), DecideResult("undecided", None, {}))
            self.budget.check()
            if result.status == "undecided":
                raise Unproved(f"a case was found, but it could not be confirmed: {result.reason}")
            self._decided[name] = result.outputs[name]
        return self._decided[name]

    def settles(self, name: str) -> bool:
        return bool(self._output(name)["settled"])

    def value(self, name: str) -> Any:
        """The value that `decide` gives or, where the policy leaves a choice, what it says is possible."""
        output = self._output(name)
        extent = {key: value for key, value in output.items() if key not in ("settled", "missing")}
        return output["value"] if output["settled"] else extent

    def cited(self, claim: Formula) -> tuple[CitedRule, ...]:
        """Running out of time here must not lose the difference, so it has only half of what is left."""
        with Budget(self.budget.remaining() / 2, self.budget.memory_mb) as share:
            inquiry = replace(self._inquiry(Question(claim)), budget=share)
            return check(inquiry, CheckResult(Verdict.UNDECIDED, "", None, {})).rules

    def rules(self, indices: Iterable[int]) -> tuple[CitedRule, ...]:
        model = self._engine.model
        return tuple(cited_rule(model, model.rules[index]) for index in sorted(set(indices)))
