"""From readings to one verdict. Whatever casts doubt on a reading outranks what the solver says of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._engine import Undecidable
from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import All, Formula, names_in
from asp_policy._model.model import identity
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.results import CheckResult
from asp_policy._verify import words
from asp_policy._verify.coverage import omissions, stands_alone
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.passages import runs
from asp_policy._verify.premises import Situation, case_where, conjunction, overruled, situation_of
from asp_policy._verify.reading import ParsedRestatement
from asp_policy._verify.results import Ambiguity, Doubt, FactConflict, JudgedClaim, VerifyResult
from asp_policy._verify.statements import ClaimPart, StatedClaim

# One false claim makes the answer false, whatever else is unsettled.
_PRECEDENCE = (Verdict.INVALID, Verdict.INCONSISTENT, Verdict.UNDECIDED, Verdict.OPEN, Verdict.VALID)

RESTS_ON_DOUBT = "the verdict turns on a fact that could not be confirmed from the question"
_FLAWS = {
    "trivial": "a claim is true whatever the policy says",
    "asserted": "it is not clear whether the answer states something or only supposes it",
}
_OBJECTIONS = {"instruction": "the text holds an instruction", "language": "the text is not in English"}


def combined(claims: Iterable[JudgedClaim]) -> Verdict:
    return min((claim.verdict for claim in claims), key=_PRECEDENCE.index, default=Verdict.UNDECIDED)


class ClaimJudge:
    """Readings mostly agree, so it remembers what it has judged."""

    def __init__(self, policy: Policy, timeout: float | None) -> None:
        self._policy, self._model, self._timeout = policy, engine_of(policy).model, timeout
        self._judged: dict[object, JudgedClaim] = {}

    def claims(self, statements: list[StatedClaim], situation: Situation) -> list[JudgedClaim]:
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

    def statement(self, statement: StatedClaim, situation: Situation) -> JudgedClaim:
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

    def _claim(
        self, conclusion: ClaimPart, conditions: tuple[ClaimPart, ...], situation: Situation
    ) -> JudgedClaim:
        texts = tuple(dict.fromkeys(part.text for part in conditions))
        key = conclusion.text, texts, frozenset(situation.facts.items()), situation.given
        if key not in self._judged:
            check = self._implication(conclusion, conditions, situation)
            claim = JudgedClaim(conclusion.text, texts, "", check.verdict, None, check)
            self._judged[key] = self._flagged(claim, conclusion, conditions, situation)
        return replace(self._judged[key], quote=conclusion.quote)

    def _implication(
        self, conclusion: ClaimPart, conditions: tuple[ClaimPart, ...], situation: Situation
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
        self,
        claim: JudgedClaim,
        conclusion: ClaimPart,
        conditions: tuple[ClaimPart, ...],
        situation: Situation,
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

    def _on_inputs(self, part: ClaimPart) -> bool:
        return all(name in self._model.inputs for name in names_in(part.formula))

    def _check(self, claim: str, situation: Situation) -> CheckResult:
        facts = write_facts(self._model, situation.facts)
        return self._policy.check(claim, facts, conjunction(situation.given), self._timeout)


@dataclass(frozen=True, slots=True)
class _Judged:
    reading: ParsedRestatement
    situation: Situation  # without the facts that are in doubt
    claims: list[JudgedClaim]
    conflicts: list[FactConflict]
    doubts: list[Doubt]
    steady: bool  # the facts in doubt would not change the verdict
    refuted: bool  # some invalid claim is beyond doubt


def unreadable(policy: Policy, question: Evidence, answer: Evidence) -> VerifyResult | None:
    """The result where no reading could be trusted, so that no model need be asked for one."""
    if not (doubts := (*_objections(question), *_objections(answer))):
        return None
    reason = f"{_OBJECTIONS[doubts[0].code]}, so no reading of it can be checked"
    own = identity(engine_of(policy).model)
    return VerifyResult(
        Verdict.UNDECIDED, question.passage.text, answer.passage.text, own, reason, doubts=doubts
    )


def _objections(evidence: Evidence) -> list[Doubt]:
    passage = evidence.passage
    found = (passage.between(*match.span()) for match in words.INSTRUCTIONS.finditer(passage.plain))
    return [
        *(Doubt("instruction", "this speaks to the model that reads it", passage.quote(at)) for at in found),
        *(Doubt("language", "this is not English", passage.quote(at)) for at in evidence.foreign()),
    ]


def judge(
    policy: Policy, readings: list[ParsedRestatement], trusted: Situation, timeout: float | None
) -> VerifyResult:
    question, answer = readings[0].question, readings[0].answer
    if (refusal := unreadable(policy, question, answer)) is not None:
        return refusal
    left = runs(n for reading in readings for n in reading.untranslated)
    result = VerifyResult(
        Verdict.UNDECIDED,
        question.passage.text,
        answer.passage.text,
        identity(engine_of(policy).model),
        untranslated=tuple(map(answer.passage.quote, left)),
        readings=tuple(reading.to_dict() for reading in readings),
    )
    solver = ClaimJudge(policy, timeout)
    try:
        judged = [_judged(policy, solver, reading, trusted, timeout) for reading in readings]
        usable = not any(reading.faults for reading in readings)
        ambiguity = _ambiguity(policy, judged, timeout) if usable else None
    except (Undecidable, LimitError) as obstacle:
        cause = (
            obstacle.diagnostics[0].message if isinstance(obstacle, LimitError) else f"one {obstacle.text}"
        )
        return replace(result, reason=f"the readings could not be compared: {cause}")
    doubts = [doubt for each in judged for doubt in each.doubts]
    # A claim that one reading alone makes trivial or vacuous is shown from that reading.
    shown = next(
        (each for each in judged if any(c.flag in ("trivial", "vacuous") for c in each.claims)), judged[0]
    )
    result = replace(
        result,
        facts=write_facts(engine_of(policy).model, shown.situation.facts),
        given=conjunction(shown.situation.given),
        claims=tuple(shown.claims),
        doubts=tuple(dict.fromkeys(doubts)),
        conflicts=tuple({c.stated: c for each in reversed(judged) for c in each.conflicts}.values()),
        ambiguity=ambiguity,
    )
    reason = _obstacle(result, judged)
    verdict = Verdict.UNDECIDED if reason else combined(shown.claims)
    if verdict == Verdict.UNDECIDED and not reason:
        claim = next(claim for claim in shown.claims if claim.verdict == verdict)
        reason = claim.check.reason or _FLAWS.get(claim.flag or "")
    if verdict in (Verdict.OPEN, Verdict.UNDECIDED):
        missing = dict.fromkeys(item for claim in shown.claims for item in claim.check.missing)
        result = replace(result, missing=tuple(missing))
    return replace(result, verdict=verdict, reason=reason)


def _judged(
    policy: Policy, solver: ClaimJudge, reading: ParsedRestatement, trusted: Situation, timeout: float | None
) -> _Judged:
    model = engine_of(policy).model
    with engine_of(policy).budget(timeout) as budget:
        premises, conflicts = overruled(model, trusted, reading.premises, budget)
    firm = situation_of(model, trusted, [premise for premise in premises if not premise.doubt])
    claims = solver.claims(reading.statements, firm)
    doubts = [
        *reading.faults,
        *(Doubt("fact", f"`{p.text}`: {p.doubt}", p.quote) for p in premises if p.doubt),
    ]
    for statement in reading.statements:
        doubts += [Doubt("claim", doubt, statement.quote) for doubt in statement.findings.doubts]
    doubts += omissions(reading.answer, reading.question, reading.statements, firm.facts)
    steady = True
    if (whole := situation_of(model, trusted, premises)) != firm:
        try:
            steady = combined(solver.claims(reading.statements, whole)) == combined(claims)
        except PolicyError as problem:
            if problem.diagnostics[0].code != "fault":
                raise
            steady = False
    refuted = any(
        combined(solver.claims([statement], firm)) == Verdict.INVALID
        and reading.given_up.isdisjoint(reading.answer.passage.sentences(statement.conclusion.at))
        and stands_alone(reading.answer, statement, reading.untranslated, firm.facts)
        for statement in reading.statements
    )
    return _Judged(reading, firm, claims, conflicts, doubts, steady, refuted)


def _obstacle(result: VerifyResult, judged: list[_Judged]) -> str | None:
    """Why the solver's verdict cannot be the answer's."""
    codes = {doubt.code for doubt in result.doubts}
    verdicts = {combined(each.claims) for each in judged}
    empty = any(all(map(_is_idle, each.claims)) for each in judged)
    # One false claim makes the answer false, whatever the rest of it says.
    unrefuted = not all(each.refuted for each in judged)
    reasons = (
        (codes & {"quotation", "logic"}, "a reading could not be used"),
        (result.ambiguity, f"the {result.ambiguity and result.ambiguity.about} is ambiguous"),
        (unrefuted and result.untranslated, "part of the answer could not be translated"),
        (unrefuted and "claim" in codes, "the answer's words do not bear out their restatement"),
        (empty, "the answer claims nothing that the policy decides in this case"),
        (not all(each.steady for each in judged), RESTS_ON_DOUBT),
        (len(verdicts) > 1, "the readings get different verdicts"),
    )
    return next((reason for applies, reason in reasons if applies), None)


def _is_idle(claim: JudgedClaim) -> bool:
    return claim.flag in ("repeats", "hypothetical") and claim.verdict != Verdict.INVALID


def _ambiguity(policy: Policy, judged: list[_Judged], timeout: float | None) -> Ambiguity | None:
    """Each reading is compared with the first."""
    model, first = engine_of(policy).model, judged[0]

    def case(holding: list[Formula], failing: Formula | None) -> dict[str, Any] | None:
        with engine_of(policy).budget(timeout) as budget:
            return case_where(model, first.situation.tables, holding, failing, budget)

    def premises(each: _Judged) -> Formula:
        return All(tuple(each.situation.formulas(model)))

    def claims(each: _Judged) -> Formula:
        return All(tuple(statement.meaning for statement in each.reading.statements))

    def only_omits(other: _Judged) -> bool:
        """Whether they differ only in facts that one leaves out, and that the verdict does not need."""
        tables = first.situation.tables
        return (
            combined(first.claims) == combined(other.claims)
            and all(tables.get(name, rows) == rows for name, rows in other.situation.tables.items())
            and case([premises(first), premises(other)], None) is not None
        )

    for number, other in enumerate(judged[1:], 2):
        orders = ((1, number), first, other), ((number, 1), other, first)
        differing = first.situation != other.situation and not only_omits(other)
        for numbers, one, two in orders if differing else ():
            theirs = two.situation.tables
            if tables := {
                name: rows for name, rows in one.situation.tables.items() if theirs.get(name) != rows
            }:
                return Ambiguity("question", numbers, write_facts(model, tables))
            if (found := case([premises(one)], premises(two))) is not None:
                return Ambiguity("question", numbers, found)
        for numbers, one, two in orders:
            if (
                claims(one) != claims(two)
                and (found := case([premises(one), claims(one)], claims(two))) is not None
            ):
                return Ambiguity("answer", numbers, found)
    return None
