"""Turns the formula into a policy, and asks the engine. Every name in it is generated: c0, c1 and so on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Inquiry, Undecidable, cited_facts, verdict_of
from asp_policy._follows.formula import Formula, requirements, uses
from asp_policy._follows.measures import Outcome
from asp_policy._model.loading import parse_model
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of, policy_of
from asp_policy._queries.check import checked

if TYPE_CHECKING:
    from asp_policy._follows.constraints import Constraint

_OBEYED = "obeyed"


class Reasons(NamedTuple):
    positions: tuple[int, ...]
    minimal: bool = True


class Logic:
    def __init__(self, items: Sequence[Constraint], formula: Formula) -> None:
        self._items, self._formula = items, formula
        self._uses = sorted(set(uses(formula)))
        self._hard = sorted({at for at, _ in self._uses})
        self._policy: Policy | None = None
        self._clash: Reasons | None = None

    def verdict(self, outcomes: Mapping[int, Outcome], budget: Budget) -> Verdict:
        return _verdict(self._inquiry(_OBEYED, outcomes, budget))

    def broken(self, outcomes: Mapping[int, Outcome], budget: Budget) -> Reasons:
        """The fewest outcomes that make the verdict `invalid`."""
        return _cited(self._inquiry(_OBEYED, outcomes, budget))

    def missing(self, outcomes: Mapping[int, Outcome], budget: Budget) -> list[int]:
        """The constraints without an outcome that can still change an `open` verdict."""
        result = checked(engine_of(self._compiled(budget)), _OBEYED, self._facts(outcomes), None, budget)
        if result.verdict is Verdict.UNDECIDED:
            raise limit_reached(result.reason or "the formula is too hard")
        return sorted(int(entry.name[1:]) for entry in result.missing)

    def to_repair(self, outcomes: Mapping[int, Outcome], budget: Budget) -> list[int]:
        """The reasons against each part of the formula that fails, where `broken` needs just one part."""
        found: set[int] = set()
        for number, part in enumerate(requirements(self._formula)):
            if isinstance(part, int):
                found.update([part] if part in outcomes and outcomes[part].holds is False else [])
            elif _verdict(inquiry := self._inquiry(f"part{number}", outcomes, budget)) is Verdict.INVALID:
                found.update(_cited(inquiry).positions)
        return sorted(found)

    def clash(self, budget: Budget) -> Reasons:
        """The fewest constraints that no text can satisfy together; none, if no clash is known."""
        if self._clash is None:
            from asp_policy._follows.domain import domain_rules

            domain = domain_rules(self._items, self._uses, budget)
            clash = Reasons(())
            if domain or len(self._uses) > len(self._hard):
                policy = _parse([*self._rules(can_waive=True), *domain], budget)
                in_force = {f"w{at}": False for at in self._hard}
                inquiry = Inquiry(
                    engine_of(policy),
                    engine_of(policy).claim(_OBEYED, None),
                    engine_of(policy).reader.read(in_force, budget),
                    budget,
                )
                with suppress(Undecidable):
                    clash = _cited(inquiry) if verdict_of(inquiry) is Verdict.INVALID else clash
            self._clash = clash
        return self._clash

    def _compiled(self, budget: Budget) -> Policy:
        if self._policy is None:
            self._policy = _parse(self._rules(can_waive=False), budget)
        return self._policy

    def _inquiry(self, claim: str, outcomes: Mapping[int, Outcome], budget: Budget) -> Inquiry:
        policy = self._compiled(budget)
        return Inquiry(
            engine_of(policy),
            engine_of(policy).claim(claim, None),
            engine_of(policy).reader.read(self._facts(outcomes), budget),
            budget,
        )

    def _facts(self, outcomes: Mapping[int, Outcome]) -> dict[str, str]:
        known = ((at, outcomes[at]) for at in self._hard if at in outcomes and outcomes[at].holds is not None)
        return {f"c{at}": "absent" if it.absent else "holds" if it.holds else "fails" for at, it in known}

    def _rules(self, can_waive: bool) -> list[str]:
        """Every `not` is pushed inward, so a constraint whose scope is absent fails, negated or not.

        With `can_waive`, the input w0 lets c0 count both ways, so a clash is the fewest left in force.
        """
        inputs, rules, numbers = [f"%@ output {_OBEYED}: bool"], ["%@ rule formula"], count()
        for at in self._hard:
            inputs.append(f"%@ input c{at}: enum(holds, fails{', absent' if self._items[at].scope else ''})")
            inputs += [f"%@ input w{at}: bool"] * can_waive
        atoms: dict[tuple[int, bool], str] = {}

        def gate(*bodies: Iterable[str], name: str | None = None) -> str:
            name = name or f"g{next(numbers)}"
            rules.extend(f"{name} :- {', '.join(body) or '#true'}." for body in bodies)
            return name

        def atom(formula: Formula, wanted: bool) -> str:
            if isinstance(formula, int):
                literal = f"c{formula}({'holds' if wanted else 'fails'})"
                return gate([literal], [f"w{formula}"]) if can_waive else literal
            if (id(formula), wanted) not in atoms:  # or nested `iff` would double at each level
                atoms[id(formula), wanted] = compound(*formula, wanted)
            return atoms[id(formula), wanted]

        def compound(operator: str, parts: Sequence[Formula], wanted: bool) -> str:
            if operator == "not":
                return atom(parts[0], not wanted)
            if operator == "iff":
                return gate(*([atom(parts[0], it), atom(parts[1], it == wanted)] for it in (True, False)))
            members = [atom(part, wanted) for part in parts]
            return gate(members) if (operator == "and") == wanted else gate(*([it] for it in members))

        needed = []
        for number, part in enumerate(requirements(self._formula)):
            needed.append(atom(part, True))
            if not isinstance(part, int):
                inputs.append(f"%@ output {gate(needed[-1:], name=f'part{number}')}: bool")
        gate(needed, name=_OBEYED)
        return inputs + rules


def _parse(lines: list[str], budget: Budget) -> Policy:
    return policy_of(parse_model("\n".join(lines), budget), budget)


def _verdict(inquiry: Inquiry) -> Verdict:
    try:
        return verdict_of(inquiry)
    except Undecidable as obstacle:
        raise limit_reached(inquiry.excuse(obstacle)[0]) from None


def _cited(inquiry: Inquiry) -> Reasons:
    facts, minimal = cited_facts(inquiry, Verdict.INVALID)
    return Reasons(tuple(sorted(int(name[1:]) for name in facts)), minimal)
