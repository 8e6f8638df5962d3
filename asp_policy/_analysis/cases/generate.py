"""Proposes cases: for each variation of the policy, one on which the two differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from asp_policy._analysis.cases.contrast import Contrast, Probe
from asp_policy._analysis.cases.joint import Joiner
from asp_policy._analysis.cases.proposals import Proposal, expectations
from asp_policy._analysis.cases.shapes import Shape, describe, shapes_for
from asp_policy._analysis.cases.srg_variations import srg_variations
from asp_policy._analysis.cases.variations import Variation, variations_of
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Undecidable
from asp_policy._model.model import Facts, identity
from asp_policy._syntax.tree import Statement

_FIRST_TURN = 2.0  # seconds for one attempt, so that a hard one cannot starve the others
_PATIENCE = 5  # how many times longer each later turn is
_MOST_NOTES = 3


class _Attempt(NamedTuple):
    variation: Variation
    shape: Shape
    exact: bool  # or else as near to the boundary as can be


@dataclass
class _Found:
    probe: Probe
    statement: Statement | None
    notes: list[str]
    expectations: dict[str, Any]


def generate_cases(engine: Engine, budget: Budget) -> str:
    """The text of a case file."""
    return propose(engine, budget).to_yaml()


def propose(engine: Engine, budget: Budget) -> Proposal:
    return _Search(engine, budget).run()


class _Search:
    def __init__(self, engine: Engine, budget: Budget) -> None:
        self._engine, self._model, self._budget = engine, engine.model, budget
        self._joiner = Joiner(engine.model)
        self._shapes = shapes_for(engine.model, self._joiner.statements)
        self._found: list[_Found] = []
        self._plain: Facts = {}
        self._latest: dict[Statement, Facts] = {}
        self._shown: set[Variation] = set()
        # The statements for a part of an srg-lang expression have no rule, but stand at its place.
        self._owners = {rule.span: rule.name for rule in self._model.rules if self._model.srg}

    def run(self) -> Proposal:
        variations: list[Variation] = []
        for statement in self._joiner.statements:
            self._budget.check()
            variations += (srg_variations if self._model.srg else variations_of)(statement)
        # Rules come before background data, in case the time runs out.
        variations.sort(key=lambda variation: variation.original.rule is None)
        self._start()
        attempts = [_Attempt(v, shape, True) for shape in self._shapes for v in variations]
        attempts += [_Attempt(v, shape, False) for shape in self._shapes for v in variations if v.forms[1:]]
        reasons: dict[_Attempt, str] = {}
        turn = _FIRST_TURN
        while attempts:
            attempts = [attempt for attempt in attempts if self._is_put_off(attempt, turn, reasons)]
            turn *= _PATIENCE
        unprobed = {attempt.variation: reason for attempt, reason in reasons.items()}
        left = [variation for variation in variations if variation not in self._shown]
        return Proposal(
            identity(self._model),
            tuple(self._named_cases()),
            len(self._shown),
            tuple(self._note(v) for v in left if v not in unprobed),
            tuple((self._note(v), unprobed[v]) for v in left if v in unprobed),
            describe(self._shapes),
        )

    @contextmanager
    def _turn(self, seconds: float) -> Iterator[Budget]:
        self._budget.check()
        with Budget(min(seconds, self._budget.remaining()), self._budget.memory_mb) as budget:
            yield budget

    def _start(self) -> None:
        for shape in self._shapes:
            with suppress(Undecidable, LimitError), self._turn(_FIRST_TURN * _PATIENCE) as budget:
                alone = Contrast(self._joiner.alone(), shape, budget)
                if probe := alone.plain_case():
                    self._keep(probe, None, "the case that the others start from", budget)
                    self._plain = probe.facts
                    if probe := alone.faulty_case(self._plain):
                        self._keep(probe, None, "the policy has a fault on these facts", budget)
                    return

    def _is_put_off(self, attempt: _Attempt, seconds: float, reasons: dict[_Attempt, str]) -> bool:
        """Makes the attempt. If it comes to no conclusion, `reasons` says why."""
        reasons.pop(attempt, None)
        if attempt.variation in self._shown:
            return False
        budget = self._budget
        try:
            with self._turn(seconds) as budget:
                if self._try(attempt, budget):
                    self._shown.add(attempt.variation)
        except Undecidable as obstacle:
            reasons[attempt] = f"it {obstacle.text}"
        except MemoryError:
            reasons[attempt] = "memory ran out"
        except LimitError as limit:
            is_late = budget.remaining() < 0.1
            reasons[attempt] = (self._budget.out_of_time() if is_late else limit).diagnostics[0].message
            return is_late and self._budget.remaining() > 0.1
        return False

    def _try(self, attempt: _Attempt, budget: Budget) -> bool:
        variation, shape, exact = attempt
        statement = variation.original
        note = self._note(variation) + ("" if exact else ", or as near as was found")
        earlier = [found for found in reversed(self._found) if shape.fits(found.probe.facts)]

        def contrast(form: tuple[Statement, ...]) -> Contrast:
            return Contrast(self._joiner.beside(statement, form), shape, budget)

        if not exact and not contrast(variation.forms[-1]).exists():
            return False
        for both in map(contrast, variation.forms[:1] if exact else variation.forms[1:]):
            if (at := both.first_to_show([found.probe for found in earlier])) is not None:
                earlier[at].notes += [note] * variation.on_boundary
                return True
            if probe := both.find(self._latest.get(statement, self._plain)):
                self._keep(probe, statement, note, budget)
                self._latest[statement] = probe.facts
                return True
        return False

    def _keep(self, probe: Probe, statement: Statement | None, note: str, budget: Budget) -> None:
        is_first = not probe.goal or all(found.probe.facts != probe.facts for found in self._found)
        self._found.append(
            _Found(probe, statement, [note], expectations(self._engine, probe, is_first, budget))
        )

    def _note(self, variation: Variation) -> str:
        statement = variation.original
        return f"{self._owner(statement)}, line {statement.span.line}: {variation.note}"

    def _owner(self, statement: Statement | None) -> str:
        if statement is None or statement.rule is None:
            return "plain" if statement is None else self._owners.get(statement.span, "data")
        return self._model.rules[statement.rule].name

    def _named_cases(self) -> Iterator[dict[str, Any]]:
        """In the order of the policy."""
        places = {statement: at for at, statement in enumerate([None, *self._joiner.statements])}
        counts: Counter[str] = Counter()
        for found in sorted(self._found, key=lambda found: places[found.statement]):
            counts[owner := self._owner(found.statement)] += 1
            note = "; ".join(list(dict.fromkeys(found.notes))[:_MOST_NOTES])
            yield {"name": f"{owner} {counts[owner]}", "note": note, "confirmed": False, **found.expectations}
