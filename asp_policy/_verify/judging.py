"""From readings to one verdict. Whatever casts doubt on a reading outranks what the solver says of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._engine import Undecidable
from asp_policy._model.formula import All, Formula
from asp_policy._model.model import identity
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._verify import words
from asp_policy._verify.claims import Judge, combined
from asp_policy._verify.cover import omissions, stands_alone
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.logic import case_where
from asp_policy._verify.passages import runs
from asp_policy._verify.reading import Reading
from asp_policy._verify.results import Ambiguity, Conflict, Doubt, JudgedClaim, VerifyResult
from asp_policy._verify.situation import Situation, conjunction, overruled, situation_of

RESTS_ON_DOUBT = "the verdict turns on a fact that could not be confirmed from the question"
_FLAWS = {
    "trivial": "a claim is true whatever the policy says",
    "asserted": "it is not clear whether the answer states something or only supposes it",
}
_OBJECTIONS = {"instruction": "the text holds an instruction", "language": "the text is not in English"}


@dataclass(frozen=True, slots=True)
class _Judged:
    reading: Reading
    situation: Situation  # without the facts that are in doubt
    claims: list[JudgedClaim]
    conflicts: list[Conflict]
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


def judge(policy: Policy, readings: list[Reading], trusted: Situation, timeout: float | None) -> VerifyResult:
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
    solver = Judge(policy, timeout)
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
    policy: Policy, solver: Judge, reading: Reading, trusted: Situation, timeout: float | None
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
