"""The claims of one reading: each a conclusion under conditions, held against the answer's words."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import All, Formula, Holds, Some, names_in
from asp_policy._model.model import Model
from asp_policy._verify import words
from asp_policy._verify.evidence import Evidence, Subject
from asp_policy._verify.passages import Passage, Quantity
from asp_policy._verify.premises import negation
from asp_policy._verify.support import Leaf, Support, is_denial, leaves, member_of, name_of

_PIECES = re.compile(r"""[()]|"(?:[^"\\]|\\.)*"|(?<![\w'])implies(?![\w'])""")
_CHOICE = re.compile(r"\bor\b(?! (?:more|less|above|below|over|under|longer|later|earlier|fewer))")


@dataclass(frozen=True, slots=True)
class ClaimPart:
    text: str
    formula: Formula
    at: range  # in the answer
    quote: str
    asserted: bool = False
    disputed: bool = False  # asserted by the model or by the words, and an `if` by the other


@dataclass(slots=True)
class ClaimFindings:
    """What came of holding logic against words."""

    doubts: list[str] = field(default_factory=list)
    matched: set[int] = field(default_factory=set)  # words of the answer
    used: set[Quantity] = field(default_factory=set)  # numbers of the answer
    borrowed: set[Quantity] = field(default_factory=set)  # numbers of the question
    asserted: set[str] = field(default_factory=set)  # conditions that the words do not make conditions
    unnamed: int = 0  # members of outputs that the words may describe without naming


@dataclass(slots=True)
class StatedClaim:
    conclusion: ClaimPart
    conditions: tuple[ClaimPart, ...] = ()
    findings: ClaimFindings = field(default_factory=ClaimFindings)

    @property
    def quote(self) -> str:
        return self.conclusion.quote

    @property
    def parts(self) -> tuple[ClaimPart, ...]:
        return (*self.conditions, self.conclusion)

    @property
    def names(self) -> set[str]:
        return {name for part in self.parts for name in names_in(part.formula)}

    @property
    def meaning(self) -> Formula:
        implication = Some((*(negation(part.formula) for part in self.conditions), self.conclusion.formula))
        return All((*(part.formula for part in self.conditions if part.asserted), implication))


def statement_of(model: Model, claim: str, at: range, quote: str, conditions: list[ClaimPart]) -> StatedClaim:
    """What stands before an `implies` is a condition like any other, so it cannot slip past the checks."""
    parse_claim(claim, model)
    parts = [ClaimPart(text, parse_claim(text, model), at, quote) for text in _implied(claim.strip())]
    return StatedClaim(parts[-1], (*conditions, *parts[:-1]))


def _implied(claim: str) -> list[str]:
    depth, closed_early = 0, False
    for piece in _PIECES.finditer(claim):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if depth == 0 and piece[0] == "implies" and claim[: piece.start()].rstrip()[-1:] not in "=":
            return [claim[: piece.start()].strip(), *_implied(claim[piece.end() :].strip())]
        closed_early = closed_early or (depth == 0 and piece.end() < len(claim))
    return _implied(claim[1:-1].strip()) if claim.startswith("(") and not closed_early else [claim]


def examine(statement: StatedClaim, answer: Evidence, question: Evidence) -> None:
    """Sets its findings, and marks as asserted each condition that the answer does not word as one."""
    split = [replace(part, formula=f) for part in statement.conditions for f in _conjuncts(part.formula)]
    conclusion = statement.conclusion
    findings = _findings(split, conclusion, answer, question)
    # `No booking without approval` may be restated from either end.
    for part in split if findings.doubts or findings.asserted else ():
        others = [other for other in split if other is not part]
        turned = _findings([*others, _denied(conclusion)], _denied(part), answer, question)
        if not (part.asserted or turned.doubts or turned.asserted):
            findings = turned
            break
    for part in statement.conditions:
        if not (
            part.asserted
            or part.text in findings.asserted
            or _governs(answer.passage, part.at, conclusion.at)
        ):
            findings.doubts.append(f"`{part.text}` may be a condition of something else")
    statement.findings = findings
    statement.conditions = tuple(
        replace(part, asserted=True, disputed=True)
        if part.asserted != (part.text in findings.asserted)
        else part
        for part in statement.conditions
    )


def _governs(passage: Passage, condition: range, conclusion: range) -> bool:
    """It does not across sentences, nor in `you may book, and if it is signed it is approved`."""
    if set(condition).isdisjoint(passage.sentences(conclusion)):
        return False
    start = passage.clauses(condition)[0].start
    gap = (
        range(conclusion.stop, start + 2)
        if start >= conclusion.stop
        else range(condition.stop, conclusion.start)
    )
    between = " ".join(passage.said(n for n in gap if n < len(passage.words)))
    if start >= conclusion.stop and re.match(r"and (?:if|when|once|unless)\b", between):
        return False
    return not re.search(r"\b(?:but|however|though|although)\b(?! only)", between)


def _conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, All) else (formula,)


def _denied(part: ClaimPart) -> ClaimPart:
    return replace(part, formula=negation(part.formula))


def _findings(
    conditions: list[ClaimPart], conclusion: ClaimPart, answer: Evidence, question: Evidence
) -> ClaimFindings:
    found, subjects, passage = ClaimFindings(), answer.vocabulary.subjects, answer.passage
    for part in conditions:
        support = Support(answer, part.at, "condition")
        support.spent = _negations_of(conclusion, answer)
        for leaf in leaves(part.formula):
            if doubt := support.doubt(leaf, subjects[name_of(leaf)]):
                found.doubts.append(f"`{part.text}`: {doubt}")
        if not support.matched or not any(map(answer.supposes, support.matched)):
            found.asserted.add(part.text)
        found.matched |= support.matched
        found.used |= support.used
    supposed = set(found.matched)
    narrowed = conditions and not any(isinstance(part.formula, Some) for part in conditions)
    if narrowed and any(_offers_choice(answer, clause) for clause in passage.clauses(sorted(supposed))):
        found.doubts.append("the condition is narrower than the words, which say `or`")
    if _has_choice(conclusion.formula) and not any(
        _offers_choice(answer, c) for c in passage.clauses(conclusion.at)
    ):
        found.doubts.append(f"`{conclusion.text}` leaves a choice that the words do not")
    support = Support(answer, conclusion.at, "conclusion")
    needs = [place for place in sorted(supposed) if answer.demands(place)]
    for leaf in leaves(conclusion.formula):
        subject = subjects[name_of(leaf)]
        doubt = support.doubt(leaf, subject)
        if needs and _is_outcome(leaf, subject):
            # Without what is needed, the outcome fails; without what is not needed, it stands.
            lifted = bool(answer.negations(passage.clauses(needs)[0]))
            barred = bool(answer.negations(n for n in conclusion.at if n not in passage.clauses(needs)[0]))
            doubt = (
                None
                if is_denial(leaf) != lifted or (barred and not doubt)
                else "the words may say the opposite"
            )
        elif doubt and re.search(r"do not (?:mention|hold)", doubt):
            doubt = _by_question(leaf, subject, conclusion.at, answer, question, found, doubt)
        found.doubts += [f"`{conclusion.text}`: {doubt}"] if doubt else []
    found.matched |= support.matched
    found.used |= support.used
    found.doubts += filter(None, [_overreach(conclusion, bool(conditions), support)])
    return found


def _negations_of(conclusion: ClaimPart, answer: Evidence) -> set[int]:
    """The `not` of `contractors are not eligible` is the conclusion's, and says nothing of contractors."""
    passage, subjects = answer.passage, answer.vocabulary.subjects
    denied = [subjects[name_of(leaf)] for leaf in leaves(conclusion.formula) if is_denial(leaf)]
    found = set()
    for subject in (subject for subject in denied if not subject.is_input):
        for place in answer.negations(conclusion.at):
            following = range(place + 1, passage.clauses([place])[0].stop)
            first = answer.mentions(following, subject.terms | answer.rivals(subject))[:1]
            found.update([place] if answer.mentions(first, subject.terms) else [])
    return found


def _overreach(conclusion: ClaimPart, conditional: bool, support: Support) -> str | None:
    """Where the words say more than a conclusion that they bear, or do not say it at all."""
    passage, subjects = support.passage, support.evidence.vocabulary.subjects
    clauses = passage.clauses(sorted(support.matched))
    if any(passage.words[clause.start].sentence in passage.asking for clause in clauses):
        return "the words only ask it"
    own = [(leaf, subjects[name_of(leaf)]) for leaf in leaves(conclusion.formula)]
    general = any(words.SWEEPING.search(subject.text.lower()) for _, subject in own)
    if not (conditional or general) and any(
        words.SWEEPING.search(" ".join(passage.said(c))) for c in clauses
    ):
        return f"the words speak of every case, and `{conclusion.text}` of this one"
    joint = isinstance(conclusion.formula, All) and not _has_choice(conclusion.formula)
    if joint and any(_offers_choice(support.evidence, clause) for clause in clauses):
        return f"the words leave a choice that `{conclusion.text}` does not"
    sets = [subject for leaf, subject in own if subject.type.kind == "set" and not is_denial(leaf)]
    members = {member_of(leaf) for leaf, _ in own}
    has_others = any(s.type.element or set(s.type.members) - members for s in sets)
    if support.is_closed() and not conditional and has_others:
        return f"the words rule out the other members, and `{conclusion.text}` does not"
    return None


def _is_outcome(leaf: Leaf, subject: Subject) -> bool:
    return (
        isinstance(leaf, Holds) and subject.type.kind == "bool" and not (subject.is_input or subject.denying)
    )


def _has_choice(formula: Formula) -> bool:
    return isinstance(formula, Some) or (isinstance(formula, All) and any(map(_has_choice, formula.parts)))


def _offers_choice(answer: Evidence, clause: range) -> bool:
    """After a negation, `or` means `and`."""
    said = " ".join(answer.passage.said(clause))
    return bool(_CHOICE.search(said)) and not answer.negations(clause)


def verdict_clauses(passage: Passage, stretch: range) -> list[range]:
    """Those like `yes` and `you cannot`, which say nothing without the question."""
    plain = words.FILLER | words.ASIDES | words.CONNECTIVES
    said = ((clause, set(passage.said(clause)) - plain) for clause in passage.clauses(stretch))
    return [
        clause
        for clause, rest in said
        if rest <= words.VERDICT and (rest or passage.words[clause[-1]].text in words.AUXILIARIES)
    ]


def _by_question(
    leaf: Leaf,
    subject: Subject,
    at: range,
    answer: Evidence,
    question: Evidence,
    found: ClaimFindings,
    doubt: str,
) -> str | None:
    """A conclusion that the quotation does not spell out may be what the question asked."""
    signs = {bool(answer.negations(clause)) for clause in verdict_clauses(answer.passage, at)}
    if len(signs) == 1:
        asked = negation(leaf) if signs.pop() else leaf
        assert not isinstance(asked, All | Some)
        clauses = question.passage.asked()
        understood = [clause for clause in clauses if not question.strange(clause)]
        for clause in clauses:
            if any(other != clause and other not in understood for other in clauses):
                continue  # it may be the reply to the other question
            support = Support(question, clause, "conclusion")
            plain = not question.negations(clause)  # `yes` to a negative question could mean either
            wanting = subject.type.kind == "bool" and _asks_need(question, clause)
            if plain and not wanting and not support.doubt(asked, subject):
                found.borrowed |= support.used
                return None
        plainly = understood == clauses and all(asks_plainly(question, clause) for clause in clauses)
        if _is_outcome(asked, subject) and plainly:
            return "the words may say the opposite" if is_denial(asked) != subject.inverted else None
    if subject.grounds and member_of(leaf) and not is_denial(leaf):
        found.unnamed += 1
        return None
    return doubt


def asks_plainly(question: Evidence, clause: range) -> bool:
    """Whether `yes` would be the favourable reply, as it is not to `will it be refused?`."""
    return not question.negations(clause) and not _asks_need(question, clause)


def _asks_need(question: Evidence, clause: range) -> bool:
    said = question.passage.said(clause)
    return bool(words.NECESSITIES.intersection(said) or re.search(r"\bha(?:ve|s) to\b", " ".join(said)))
