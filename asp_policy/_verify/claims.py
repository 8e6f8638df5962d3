"""The solver's verdict on each claim of a reading, and on all of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import names_in
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.results import CheckResult
from asp_policy._verify.logic import case_where
from asp_policy._verify.results import JudgedClaim
from asp_policy._verify.situation import Situation, conjunction
from asp_policy._verify.statements import Part, Statement

# One false claim makes the answer false, whatever else is unsettled.
_PRECEDENCE = (Verdict.INVALID, Verdict.INCONSISTENT, Verdict.UNDECIDED, Verdict.OPEN, Verdict.VALID)


def combined(claims: Iterable[JudgedClaim]) -> Verdict:
    return min((claim.verdict for claim in claims), key=_PRECEDENCE.index, default=Verdict.UNDECIDED)


class Judge:
    """Readings mostly agree, so it remembers what it has judged."""

    def __init__(self, policy: Policy, timeout: float | None) -> None:
        self._policy, self._model, self._timeout = policy, engine_of(policy).model, timeout
        self._judged: dict[object, JudgedClaim] = {}

    def claims(self, statements: list[Statement], situation: Situation) -> list[JudgedClaim]:
        judged: list[JudgedClaim] = []
        assertions: set[str] = set()
        for statement in statements:
            for part in statement.conditions:
                if part.asserted and part.text not in assertions:
                    assertions.add(part.text)
                    claim = self._claim(part, (), situation)
                    if part.disputed and claim.verdict == Verdict.INVALID:
                        claim = replace(claim, verdict=Verdict.UNDECIDED)
                    judged.append(replace(claim, flag=claim.flag or "asserted"))
            judged.append(self.statement(statement, situation))
        unsettled = [claim for claim in judged if claim.verdict == Verdict.OPEN and not claim.conditions]
        if len(unsettled) > 1:  # each may be possible, and yet not all at once
            text = conjunction(claim.claim for claim in unsettled) or ""
            check = self._check(text, situation)
            if check.verdict == Verdict.INVALID:
                quote = " … ".join(dict.fromkeys(claim.quote for claim in unsettled))
                judged.append(JudgedClaim(text, (), quote, check.verdict, "together", check))
        return judged

    def statement(self, statement: Statement, situation: Situation) -> JudgedClaim:
        """An `if` states a rule, so it must hold for every value that it allows, and not just this case's."""
        conclusion, conditions = statement.conclusion, statement.conditions
        claim = self._claim(conclusion, conditions, situation)
        ranging = (part for part in conditions if part.disputed or not part.asserted)
        supposed = {name for part in ranging for name in names_in(part.formula)}
        supposed = (supposed & self._model.inputs.keys()) - situation.tables.keys()
        wider = Situation(
            {name: value for name, value in situation.facts.items() if name not in supposed},
            tuple(text for text in situation.given if supposed.isdisjoint(self._names(text))),
            situation.cells,
        )
        if wider == situation or not (
            claim.flag == "vacuous" or claim.verdict in (Verdict.VALID, Verdict.OPEN)
        ):
            return claim
        if claim.flag == "vacuous" and any(part.disputed for part in conditions):
            return replace(claim, verdict=Verdict.UNDECIDED, flag="asserted")
        rule = self._claim(conclusion, conditions, wider)
        lost = {name for text in set(situation.given) - set(wider.given) for name in self._names(text)}
        # If a `given` that was set aside spoke of other inputs too, the failing case may not be a fair one.
        if rule.verdict == Verdict.OPEN and rule.check.fails_when and lost <= supposed:
            # Nobody can be asked for a value that the rule ranges over.
            freed = supposed - {item.name for item in claim.check.missing}
            missing = tuple(item for item in rule.check.missing if item.name not in freed)
            check = self._policy.check(conclusion.text, rule.check.fails_when.facts, None, self._timeout)
            if check.verdict == Verdict.INVALID and (claim or not missing):
                return replace(rule, verdict=Verdict.INVALID, flag="overstated", check=check)
            rule = replace(rule, check=replace(rule.check, missing=missing))
        return replace(rule, flag=rule.flag or "hypothetical") if claim.flag == "vacuous" else rule

    def _claim(self, conclusion: Part, conditions: tuple[Part, ...], situation: Situation) -> JudgedClaim:
        texts = tuple(dict.fromkeys(part.text for part in conditions))
        key = conclusion.text, texts, frozenset(situation.facts.items()), situation.given
        if key not in self._judged:
            check = self._implication(conclusion, conditions, situation)
            claim = JudgedClaim(conclusion.text, texts, "", check.verdict, None, check)
            self._judged[key] = self._flagged(claim, conclusion, conditions, situation)
        return replace(self._judged[key], quote=conclusion.quote)

    def _implication(
        self, conclusion: Part, conditions: tuple[Part, ...], situation: Situation
    ) -> CheckResult:
        """Invalid if the conclusion fails wherever the conditions hold, and inconsistent if they never do."""
        on_inputs = [part.text for part in conditions if self._on_inputs(part)]
        narrowed = replace(situation, given=(*situation.given, *on_inputs))
        supposed = conjunction(part.text for part in conditions if not self._on_inputs(part))
        if supposed is None:
            return self._check(conclusion.text, narrowed)
        possible = self._check(supposed, narrowed)
        if possible.verdict not in (Verdict.VALID, Verdict.OPEN):
            return (
                replace(possible, verdict=Verdict.INCONSISTENT)
                if possible.verdict == Verdict.INVALID
                else possible
            )
        check = self._check(f"({supposed}) implies ({conclusion.text})", narrowed)
        if check.verdict == Verdict.OPEN:
            both = self._check(f"({supposed}) and ({conclusion.text})", narrowed)
            return both if both.verdict == Verdict.INVALID else check
        return check

    def _flagged(
        self, claim: JudgedClaim, conclusion: Part, conditions: tuple[Part, ...], situation: Situation
    ) -> JudgedClaim:
        if claim.verdict == Verdict.INCONSISTENT and conditions:
            alone = self._check(conclusion.text, situation).verdict
            return claim if alone == Verdict.INCONSISTENT else replace(claim, flag="vacuous")
        if claim.verdict != Verdict.VALID:
            return claim
        model, supposed = self._model, [part.formula for part in conditions]
        with engine_of(self._policy).budget(self._timeout) as budget:
            known = situation.formulas(model)
            if case_where(model, situation.tables, known + supposed, conclusion.formula, budget) is not None:
                return claim
            needs_facts = case_where(model, {}, supposed, conclusion.formula, budget) is not None
        if needs_facts and not conditions and self._on_inputs(conclusion):
            return replace(claim, flag="repeats")
        # Words about an outcome that come out true without the rules were probably not understood.
        return replace(claim, verdict=Verdict.UNDECIDED, flag="trivial")

    def _names(self, condition: str) -> set[str]:
        return set(names_in(parse_claim(condition, self._model)))

    def _on_inputs(self, part: Part) -> bool:
        return all(name in self._model.inputs for name in names_in(part.formula))

    def _check(self, claim: str, situation: Situation) -> CheckResult:
        facts = write_facts(self._model, situation.facts)
        return self._policy.check(claim, facts, conjunction(situation.given), self._timeout)
