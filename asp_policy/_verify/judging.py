"""From readings and their round trip to a verdict on each sentence, and on the answer."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

from asp_policy._base.errors import PolicyError
from asp_policy._engine import Engine
from asp_policy._english.text import shown_value
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ModelError
from asp_policy._llm.requests import Meter
from asp_policy._model.formula import All, Compare, Holds, leaves, names_in
from asp_policy._model.model import identity
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.spelling import show_exactly
from asp_policy._verify.cases import Case, Premise
from asp_policy._verify.checking import Checker, Finding
from asp_policy._verify.conversation import Conversation, quantities
from asp_policy._verify.reading import Reading, Statement, read
from asp_policy._verify.results import (
    Ambiguity,
    Deferred,
    Doubt,
    FactConflict,
    JudgedClaim,
    JudgedSentence,
    SentenceVerdict,
    VerifyResult,
)
from asp_policy._verify.round_trip import Match, Paraphrases
from asp_policy._verify.terms import Term, extended

# One false claim makes the answer false, whatever else is unsettled.
_PRECEDENCE = (Verdict.INVALID, Verdict.INCONSISTENT, Verdict.UNDECIDED, Verdict.OPEN, Verdict.VALID)
# Their verdicts can be better for a fact that is left out.
_SUPPOSING = ("conclusion", "enough", "depends")


@dataclass(frozen=True, slots=True)
class Verifier:
    policy: Policy
    trusted: Case
    timeout: float | None
    replies: tuple[Premise, ...] = ()  # to `answer`'s questions. They are trusted, and may be single cells
    _checkers: dict[frozenset[str], Checker] = field(default_factory=dict, repr=False, compare=False)

    def checker(self, terms: dict[str, Term]) -> Checker:
        """A trimmed or reworded answer mostly asks the solver what the first one did."""
        if (names := frozenset(terms)) not in self._checkers:
            engine = engine_of(self.policy)
            if terms:
                with engine.budget(self.timeout) as budget:
                    engine = Engine(extended(engine.model, terms, budget), budget, False)
            self._checkers[names] = Checker(engine, terms, self.timeout)
        return self._checkers[names]

    def verify(
        self, client: ModelClient, conversation: Conversation, count: int, trim: bool = False
    ) -> VerifyResult:
        model, meter = engine_of(self.policy).model, Meter(None)
        readings = read(client, meter, model, conversation, count)
        paraphrases = Paraphrases(model, conversation, readings)
        if paraphrases.items:
            paraphrases.take(client._ask(paraphrases.request(meter)))
        result = self.judge(conversation, readings, paraphrases)
        verdicts = [each.verdict for each in result.sentences]
        kept = [at for at, verdict in enumerate(verdicts) if verdict in ("valid", "no_statement")]
        trimmed = result.answer if result else None
        if trim and "valid" in verdicts and len(kept) < len(verdicts):
            # Cutting a condition or a contrast can change what the rest says, so it starts afresh.
            with suppress(ModelError):
                rest = self.verify(client, Conversation(conversation.turns, conversation.only(kept)), count)
                meter.add(rest.usage)
                trimmed = rest.trimmed
        return replace(result, trimmed=trimmed, usage=meter.usage)

    def judge(
        self, conversation: Conversation, readings: list[Reading], paraphrases: Paraphrases
    ) -> VerifyResult:
        return _Judgement(self, conversation, readings, paraphrases).result()

    def case(self, checker: Checker, premises: list[Premise]) -> tuple[Case, list[FactConflict]]:
        """What is trusted, with each premise that does not contradict it."""
        model, case, conflicts = checker.model, self.trusted, []
        for premise in premises:
            held, against = case.value(model, premise.name), None
            if held is None:
                if self.trusted != Case() and (premise.formula or self.trusted.given):
                    alone = self.trusted.plus(model, premise)
                    if _is_impossible(checker, alone) and not _is_impossible(checker, self.trusted):
                        against = self.trusted.given_text or shown_value(
                            write_facts(model, self.trusted.facts)
                        )
                case = case if against else case.plus(model, premise)
            elif held != premise.value:
                name = premise.name.partition("[")[0]
                against = f"{name} = {shown_value(write_facts(model, case.facts)[name])}"
            conflicts += [FactConflict(premise.text, premise.quote, against)] if against else []
        for reply in self.replies:
            case = case.plus(model, reply)
        return case, conflicts


def _is_impossible(checker: Checker, case: Case) -> bool:
    with suppress(PolicyError):  # a fault, which the statements' own checks report
        return checker.verdict(All(()), case) == Verdict.INCONSISTENT
    return False


class _Judgement:
    """Each reading is judged on its own facts, so that no one reading can make an answer pass."""

    def __init__(
        self,
        verifier: Verifier,
        conversation: Conversation,
        readings: list[Reading],
        paraphrases: Paraphrases,
    ) -> None:
        self._conversation, self._readings, self._paraphrases = conversation, readings, paraphrases
        self._checker = verifier.checker({name: t for each in readings for name, t in each.terms.items()})
        self._doubts = [fault for reading in readings for fault in reading.faults]
        self._conflicts: list[FactConflict] = []
        self._cases: list[Case] = []
        self._unread = set(paraphrases.unlisted)  # inputs that the user may have stated, and a case lacks
        stated: list[list[Premise]] = []
        for reading in readings:
            stated.append(confirmed := [])
            for premise in reading.premises:
                match = Match(note=premise.doubt) if premise.doubt else paraphrases.of_fact(premise)
                if match.implied:
                    confirmed.append(premise)
                else:
                    self._doubts.append(Doubt("fact", f"`{premise.text}`: {match.note}", premise.quote))
                    self._unread |= _names(premise)
            case, conflicts = verifier.case(self._checker, confirmed)
            self._cases.append(case)
            self._conflicts += conflicts
        self._answers = [tuple(s for said in each.sentences for s in said or ()) for each in readings]
        unsure = self._unread - {name for each in stated for premise in each for name in _names(premise)}
        self._as_told = [self._told(n, premises, unsure) for n, premises in enumerate(stated)]
        own = [turn.text for turn in conversation.turns if turn.role == "user"]
        own += [f"{write_facts(self._checker.model, c.facts)} {c.given_text}" for c in self._cases]
        self._own_figures = {value for text in own for values in quantities(text) for value in values}
        self._ambiguity = self._rival_facts()
        self._is_decisive = False  # some verified sentence says what the policy decides
        self._refuted: set[int] = set()  # the readings by which the answer is false

    def result(self) -> VerifyResult:
        model, case = self._checker.model, self._cases[0]
        sentences = tuple(self._sentence(at, text) for at, text in enumerate(self._conversation.sentences))
        claims = tuple(claim for sentence in sentences for claim in sentence.claims)
        verdict, reason = self._whole(sentences)
        unsettled = (claim for claim in claims if claim.verdict in (Verdict.OPEN, Verdict.UNDECIDED))
        missing = (
            item
            for claim in (() if verdict == Verdict.INVALID else unsettled)
            for item in claim.check.missing
            if case.value(model, item.name) is None
        )
        untranslated = (
            text
            for at, text in enumerate(self._conversation.sentences)
            if any(reading.sentences[at] is None for reading in self._readings)
        )
        return VerifyResult(
            verdict,
            self._conversation.question,
            self._conversation.answer,
            identity(model),
            reason,
            facts=write_facts(model, case.facts),
            given=case.given_text,
            sentences=sentences,
            claims=claims,
            missing=tuple(dict.fromkeys(missing)),
            untranslated=tuple(untranslated),
            doubts=tuple(dict.fromkeys(self._doubts)),
            conflicts=tuple({conflict.stated: conflict for conflict in self._conflicts}.values()),
            ambiguity=self._ambiguity,
            readings=tuple(reading.to_dict() for reading in self._readings),
        )

    def _whole(self, sentences: tuple[JudgedSentence, ...]) -> tuple[Verdict, str | None]:
        verdicts = {sentence.verdict for sentence in sentences}
        if "invalid" in verdicts or len(self._refuted) == len(self._readings):
            return Verdict.INVALID, None
        if all(_is_impossible(self._checker, case) for case in self._cases):
            return Verdict.INCONSISTENT, None
        if self._ambiguity and self._ambiguity.about == "question":
            return Verdict.UNDECIDED, "the question is ambiguous"
        if "unverifiable" in verdicts:
            return Verdict.UNDECIDED, next(
                each.reason for each in sentences if each.verdict == "unverifiable"
            )
        if "open" in verdicts:
            return Verdict.OPEN, None
        if not self._is_decisive:
            return Verdict.UNDECIDED, "the answer claims nothing that the policy decides"
        return Verdict.VALID, None

    def _rival_facts(self) -> Ambiguity | None:
        """Readings may leave out different facts, but some one case must fit both of any two."""
        model = self._checker.model
        for (first, one), (second, other) in combinations(enumerate(self._cases, 1), 2):
            names = (each.name for n in (first, second) for each in self._readings[n - 1].premises)
            values = ({one.value(model, name), other.value(model, name)} - {None} for name in names)
            both = Case(frozenset((other.facts | one.facts).items()), (*one.given, *other.given))
            if any(len(each) > 1 for each in values) or (
                one != other and both.given and _is_impossible(self._checker, both)
            ):
                return Ambiguity("question", (first, second), write_facts(model, one.facts))
        return None

    def _told(self, n: int, premises: list[Premise], unsure: set[str]) -> Case:
        """A reading's case as the user has it, who may be asking "what if", or know nothing of the records.

        A trusted fact stays if the answer gives that very fact as its reason.
        """
        model, case = self._checker.model, self._cases[n]
        reasons = (leaves(each.when) for each in self._answers[n] if each.kind == "reason" and each.when)
        exact = (p for parts in reasons for p in parts if isinstance(p, Holds) or _is_equation(p))
        told = {name for part in exact for name in self._checker.reads(part)}
        overruled = {conflict.stated for conflict in self._conflicts}
        case = case.without(model, (name for name in unsure - told if name in model.inputs))
        for premise in premises:
            names = _names(premise)
            if premise.text in overruled and not names <= told:
                case = case.without(model, names).plus(model, premise)
            elif premise.name and case.value(model, premise.name) is None:  # a cell of the user's own rows
                case = case.plus(model, premise)
        return case

    def _finding(self, statement: Statement, n: int) -> Finding:
        case, told, answer = self._cases[n], self._as_told[n], self._answers[n]
        found = self._checker.finding(statement, case, answer)
        if found.verdict == Verdict.VALID and told != case and self._checker.is_outcome(statement.claim):
            holds = False
            with suppress(PolicyError):  # a fault in a case that is not the real one
                holds = self._checker.finding(statement, told, answer).verdict == Verdict.VALID
            if not holds:
                reason = "it turns on a trusted fact that differs from what the user says"
                return replace(found, verdict=Verdict.UNDECIDED, reason=reason)
        supposes = statement.kind in _SUPPOSING and (statement.when or statement.names)
        if found.verdict == Verdict.VALID and supposes and self._unread:
            lost = {name for name in self._unread if _lacks(self._checker, case, name)}
            if lost & {item.name for item in self._checker.unsettled(statement.claim, found.case)}:
                return replace(found, verdict=Verdict.UNDECIDED, reason="it turns on a fact that is in doubt")
        return found

    def _match(self, n: int, at: int, said: tuple[Statement, ...]) -> Match:
        """Whatever the round trip finds, a reading that leaves out a figure does not cover its sentence."""
        match = self._paraphrases.of_sentence(at, said)
        if match.covered and (figure := self._readings[n].unread_figure(at, self._own_figures)) is not None:
            return Match(match.implied, False, f"the figure {show_exactly(figure)} is not accounted for")
        return match

    def _sentence(self, at: int, text: str) -> JudgedSentence:
        read = {n: said for n, each in enumerate(self._readings) if (said := each.sentences[at]) is not None}
        found = {n: [self._finding(each, n) for each in said] for n, said in read.items()}
        verdicts = {
            n: min((each.verdict for each in findings), key=_PRECEDENCE.index, default=Verdict.VALID)
            for n, findings in found.items()
        }
        matches = {n: self._match(n, at, said) for n, said in read.items()}
        self._doubts += [Doubt("claim", each.note, text) for each in matches.values() if not each.covered]
        refuting = [n for n in read if verdicts[n] == Verdict.INVALID and matches[n].implied]
        faithful = [n for n in read if matches[n].covered]
        self._refuted.update(refuting)

        def judged(verdict: SentenceVerdict, n: int | None, reason: str | None = None) -> JudgedSentence:
            pairs = () if n is None else zip(read[n], found[n], strict=True)
            return JudgedSentence(text, verdict, reason, tuple(self._claim(text, *pair) for pair in pairs))

        worst = min(read, key=lambda n: _PRECEDENCE.index(verdicts[n]), default=None)
        if worst is None or len(read) < len(self._readings):
            return judged("unverifiable", worst, "part of the answer cannot be put in the policy's terms")
        if len(set(verdicts.values())) > 1:
            other = next(n for n in read if verdicts[n] != verdicts[worst])
            case = write_facts(self._checker.model, self._cases[other].facts)
            self._ambiguity = self._ambiguity or Ambiguity("answer", (other + 1, worst + 1), case)
            return judged("unverifiable", worst, "the readings get different verdicts")
        if refuting:
            return judged("invalid", refuting[0])
        if not faithful or verdicts[worst] == Verdict.INVALID:
            return judged("unverifiable", worst, "the answer's words do not bear out their restatement")
        if verdicts[worst] == Verdict.OPEN:
            return judged("open", faithful[0])
        if verdicts[worst] != Verdict.VALID:
            reason = next((each.reason for each in found[worst] if each.reason), None)
            return judged("unverifiable", worst, reason or "a claim is empty, or supposes what cannot be")
        best = max(faithful, key=lambda n: (matches[n].implied, bool(read[n])))
        deciding = [any(self._checker.is_outcome(each.claim) for each in said) for said in read.values()]
        self._is_decisive |= deciding[best] and (matches[best].implied or all(deciding))
        return judged("valid" if read[best] else "no_statement", best)

    def _claim(self, text: str, statement: Statement, found: Finding) -> JudgedClaim:
        written, checker = statement.written, self._checker
        shown = found.example if found.verdict == Verdict.INVALID else None
        check = Deferred(lambda: replace(checker.explained(found.claim, found.case), claim=written.claim))
        example = Deferred(lambda: checker.example(*shown) if shown else None)
        conditions = (written.when,) if written.when.strip() else ()
        return JudgedClaim(
            written.claim, conditions, text, found.verdict, found.flag, statement.kind, check, example
        )


def _names(premise: Premise) -> set[str]:
    return set(names_in(premise.formula)) if premise.formula else {premise.name}


def _is_equation(part: object) -> bool:
    return isinstance(part, Compare) and part.op == "="


def _lacks(checker: Checker, case: Case, name: str) -> bool:
    with suppress(PolicyError):  # the round trip may name what is no input
        return case.value(checker.model, name) is None
    return False
