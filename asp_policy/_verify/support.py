"""Whether a quotation bears a condition. Each check gives its doubt in words, or None.

None of this proves a restatement right. It catches a wrong number, unit, boundary or sign, and a quotation
that is about something else; and whatever it cannot follow, it doubts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, TypeAlias

from asp_policy._model.formula import All, Compare, Formula, HasValue, Holds, Reference, Some
from asp_policy._model.model import NUMERIC
from asp_policy._model.symbols import OPPOSITE
from asp_policy._verify import words
from asp_policy._verify.evidence import Evidence, Subject, named
from asp_policy._verify.passages import UNITS, Quantity, words_of

Leaf: TypeAlias = Holds | HasValue | Compare
# A premise must be stated outright. A condition is the `if` of a claim, and a conclusion is its `then`.
Role: TypeAlias = Literal["premise", "condition", "conclusion"]

_PENDING = re.compile(
    r"\b(?:will|\w+'ll|would|going to|yet to|about to|plans? to)\b(?! be (?:\w+ing|my|an?|the)\b)"
    r"|\bneeds?\b(?! to)|^if\b|(?<!\bi )(?<!\bwe )\b(?:can|could|should|must|may|has to)\b(?! (?:i|we)\b)"
)
_IMPLIED = {"=": ("=", "<=", ">="), "<": ("<", "<=", "!="), ">": (">", ">=", "!=")}


def leaves(formula: Formula) -> Iterator[Leaf]:
    if isinstance(formula, All | Some):
        for part in formula.parts:
            yield from leaves(part)
    else:
        yield formula


def name_of(leaf: Leaf) -> str:
    return leaf.left.name if isinstance(leaf, Compare) else leaf.name


def is_denial(leaf: Leaf) -> bool:
    return leaf.op == "!=" if isinstance(leaf, Compare) else leaf.negated


def member_of(leaf: Leaf) -> str | None:
    match leaf:
        case Compare(right=(str(member),)) | Holds(args=((str(member),),)):
            return member
    return None


class Support:
    """One quotation. It keeps the numbers and the words that conditions have been matched with."""

    def __init__(self, evidence: Evidence, stretch: range, role: Role) -> None:
        self.evidence, self.passage, self.stretch, self.role = evidence, evidence.passage, stretch, role
        self.used: set[Quantity] = set()
        self.matched: set[int] = set()
        self.spent: set[int] = set()  # negations that belong to the conclusion beside a condition

    def doubt(self, leaf: Leaf, subject: Subject) -> str | None:
        kind = subject.type.kind
        is_value = kind in NUMERIC or kind == "string" or subject.type.quoted or subject.type.element
        if isinstance(leaf, Holds) and len(leaf.args) == 1 and is_value:
            leaf = Compare(Reference(leaf.name), "!=" if leaf.negated else "=", leaf.args[0])
        if isinstance(leaf, Compare) and isinstance(leaf.right, Reference):
            other = self.evidence.vocabulary.subjects[leaf.right.name]
            if self.role == "premise":
                return "a comparison of two inputs cannot be checked against the words"
            return self._mention(subject) or self._mention(other)
        if isinstance(leaf, Compare) and isinstance(leaf.right, int | Fraction):
            return self._number(subject, leaf.op, Fraction(leaf.right))
        if isinstance(leaf, Compare) and isinstance(leaf.right, str):
            return self._text(subject, leaf.right, leaf.op == "=")
        if kind in ("enum", "set") and (member := member_of(leaf)):
            return self._member(subject, member, not is_denial(leaf))
        if isinstance(leaf, Holds) and leaf.args:
            return self._row(subject, leaf)
        wanted = is_denial(leaf) == subject.inverted
        return self._flag(subject, wanted) if subject.is_input else self._outcome(subject, wanted)

    def _flag(self, subject: Subject, wanted: bool) -> str | None:
        places = self.evidence.mentions(self.stretch, subject.own)
        if not places and self.role == "condition":
            places = self._pronouns(subject)
        doubt = self._sign(subject, subject.own, places, wanted)
        if doubt or self.role != "premise" or not wanted or len(named(subject.name)) < 2:
            return doubt
        # `My manager is away` names too little of `manager_approved` to state it.
        clauses = self.passage.clauses(places)
        plain = not any(map(self.evidence.strange, clauses))
        terms = subject.terms if plain else subject.own | named(subject.name)
        telling = self.passage.stems(self.evidence.mentions((n for c in clauses for n in c), terms))
        passive = any(self.passage.said(range(n)[-1:]) == ["been"] for n in places)  # `it has been signed`
        return None if len(telling) > 1 or passive else f"the words say too little of `{subject.name}`"

    def _pronouns(self, subject: Subject) -> list[int]:
        """The `that` of `once you have that`, if the subject is the last input to have been named."""
        before = self.evidence.mentions(
            range(self.stretch.start), subject.own | self.evidence.rivals(subject)
        )
        if not self.evidence.mentions(before[-1:], subject.own):
            return []
        if words.terms(self.passage.said(self.stretch)) - {"one"}:
            return []
        return [n for n in self.stretch if self.passage.words[n].text in ("that", "it", "one")]

    def _outcome(self, subject: Subject, wanted: bool) -> str | None:
        """The `trip` of `trip_approved` names the outcome in `you can take the trip`, and not by itself."""
        name = named(subject.name)
        telling = named(words_of(subject.name)[-1]) | (subject.terms - self.evidence.vocabulary.input_terms)
        places = [
            place
            for place in self.evidence.mentions(self.stretch, subject.terms)
            if self.evidence.mentions([place], telling) or self._rules_on(place)
        ]
        if not places and name & words.terms(words.ACCEPTANCES):
            places = [n for n in self.stretch if self.passage.words[n].text in words.REFUSALS]
        if subject.denying and not self.evidence.mentions(places, name):
            wanted = not wanted
        elif self.role == "conclusion" and any(self._is_unsettled(place, subject) for place in places):
            return "the words do not say that it is so now"
        return self._sign(subject, subject.terms, places, wanted)

    def _is_unsettled(self, place: int, subject: Subject) -> bool:
        """`It needs approval` and `approval is pending` do not say that it is approved."""
        said = self.passage.said(self.passage.clauses([place])[0])
        accepting = named(subject.name) & words.terms(words.ACCEPTANCES)
        if self.passage.words[place].stem in accepting and self.evidence.demands(place):
            return True
        found = words.UNSETTLED.search(" ".join(said))
        return found is not None and words.terms(found[0].split()).isdisjoint(subject.terms)

    def _rules_on(self, place: int) -> bool:
        (clause,) = self.passage.clauses([place])
        said = self.passage.said(clause)
        return not (words.VERDICT | {"get"}).isdisjoint(said) or bool(self.evidence.negations(clause))

    def _ground(self, subject: Subject, places: list[int], wanted: bool) -> str | None:
        """`You have no receipt` gives a reason. Only `the receipt is no problem` denies one."""
        self.matched.update(places)
        clause = self.passage.clauses(places)[0]
        spoken = self.evidence.mentions(clause, subject.terms | words.terms(words.GROUNDS))
        negations = self.passage.said(self.evidence.negations(clause))
        denied = bool(spoken) and any(word in words.ABSENCES or word.endswith("n't") for word in negations)
        return None if wanted != denied else "the words may say the opposite"

    def _mention(self, subject: Subject) -> str | None:
        found = self.evidence.mentions(self.stretch, subject.terms)
        self.matched.update(found)
        return None if found else f"the words do not mention `{subject.name}`"

    def _sign(self, subject: Subject, terms: frozenset[str], places: list[int], wanted: bool) -> str | None:
        if not places:
            return f"the words do not mention `{subject.name}`"
        if self.role == "premise" and any(self._unsure(place, subject) for place in places):
            return "the words do not state it as a fact"
        # In an answer, a place that disagrees is left unmatched, for another claim to account for.
        agreeing = [place for place in places if self._affirms(place, terms, subject) == wanted]
        self.matched.update(agreeing or places)
        borne = agreeing == places if self.role == "premise" else agreeing
        return None if borne else "the words may say the opposite"

    def _affirms(self, place: int, terms: frozenset[str], subject: Subject) -> bool | None:
        # `It needs approval` says what follows without one: not what follows with, nor that there is one.
        if self.role != "premise" and subject.is_input and self.evidence.demands(place):
            return False if self.role == "condition" else None
        return self.evidence.affirms(place, terms, subject, self.spent)

    def _unsure(self, place: int, subject: Subject) -> bool:
        (clause,) = self.passage.clauses([place])
        said = self.passage.said(clause)
        if said[0] == "if" and clause.start:  # `I don't know if`
            said = self.passage.said(self.passage.clauses([clause.start - 1])[0])[-2:] + said
        unsure = words.HEDGES | (words.ELSEWHERE if subject.type.kind == "bool" else frozenset())
        if any(word in unsure and words.stem(word) not in subject.terms for word in said):
            return True
        earlier = self.passage.clauses(n for n in self.passage.sentences(clause) if n < clause.start)
        if any(self.passage.words[c[-1]].text.endswith(("not", "n't", "never")) for c in earlier):
            return True  # `it has not, so far, been signed`
        asks = said[0] in ("has", "have", "did") or (said[0] in ("is", "was") and place >= clause.stop - 2)
        asks = asks and self.passage.words[place].sentence in self.passage.asking
        # In `a domestic trip that will cost €700`, only the cost is still to come.
        end = next(
            (n for n in range(place, clause.stop) if self.passage.words[n].text == "that"), clause.stop
        )
        pending = _PENDING.search(" ".join(self.passage.said(range(clause.start, end))))
        if pending and pending[0] in ("can", "could") and pending[0] in words_of(subject.text):
            pending = None  # the input itself asks what is possible
        return subject.type.kind == "bool" and bool(asks or pending)

    def _member(self, subject: Subject, member: str, wanted: bool) -> str | None:
        if (
            subject.grounds
            or words.ABSENCES.isdisjoint(words_of(member))
            or (named(member) and not self.evidence.mentions(self.stretch, subject.own))
        ):
            places = self.evidence.member_at(self.stretch, subject, member)
            if not places and not wanted and self.role == "conclusion" and self.is_closed():
                return None  # `only the manager` denies the others
            if not places:
                return f"the words do not mention `{member}`"
            if subject.grounds:
                return self._ground(subject, places, wanted)
            terms = frozenset(self.passage.stems(places))
            return self._sign(subject, terms, places, wanted)
        # `trip = none` is worded as a denial of the subject.
        return self._sign(subject, subject.own, self.evidence.mentions(self.stretch, subject.own), not wanted)

    def is_closed(self) -> bool:
        return not {"only", "just"}.isdisjoint(self.passage.said(self.stretch))

    def _text(self, subject: Subject, value: str, wanted: bool) -> str | None:
        found = [at for at in self.passage.find(value) if at[0] in self.stretch]
        exact = rf"(?<![\w-]){re.escape(value)}(?![\w-])"
        if not found or not re.search(exact, self.passage.text):
            return "the words do not hold that text"
        self.used.update(self.evidence.within(found[0]))
        return self._sign(subject, frozenset(self.passage.stems(found[0])), list(found[0]), wanted)

    def _row(self, subject: Subject, leaf: Holds) -> str | None:
        """An atom with several arguments: each must be in the words."""
        columns = [f"{subject.name}.{column}" for column, _ in subject.type.columns]
        cells = leaf.args[-len(columns) :] if columns else leaf.args
        for number, value in enumerate(cells):
            cell = self.evidence.vocabulary.subjects[columns[number]] if columns else subject
            if isinstance(value, int | Fraction):
                found = [
                    q for q in self.evidence.within(self.stretch) if self.evidence.value_of(q, cell) == value
                ]
                places = [n for quantity in found for n in quantity.at]
                self.used.update(found)
            else:
                text = (
                    value if isinstance(value, str) else cell.name if cell.type.kind == "bool" else value[0]
                )
                places = [n for at in self.passage.find(str(text)) for n in at if n in self.stretch]
                self.used.update(self.evidence.within(places))
            if not places:
                return f"the words do not hold every argument of `{subject.name}`"
            self.matched.update(places)
        negated = bool(
            self.evidence.negations((n for c in self.passage.clauses(self.stretch) for n in c), subject)
        )
        return None if negated == leaf.negated else "the words may say the opposite"

    def _number(self, subject: Subject, op: str, value: Fraction) -> str | None:
        found = [q for q in self.evidence.within(self.stretch) if self.evidence.value_of(q, subject) == value]
        self.used.update(found)
        if not found:
            if value == 0 and self._is_zero(subject, op):
                return None
            what = "date" if subject.type.kind in ("date", "datetime") else "number, in that unit"
            return f"the words do not hold that {what}"
        self.matched.update(n for quantity in found for n in quantity.at)
        doubts = [self._owner(quantity, subject) or self._bound(quantity, subject, op) for quantity in found]
        return None if None in doubts else doubts[0]

    def _is_zero(self, subject: Subject, op: str) -> bool:
        """`No fee` and `free` hold the number 0."""
        if self.evidence.within(self.stretch):
            return False
        if self.role == "conclusion" and "free" in self.passage.said(self.stretch):
            self.matched.update(n for n in self.stretch if self.passage.words[n].text == "free")
            return (op == "=") != bool(self.evidence.negations(self.stretch))
        places = self.evidence.mentions(self.stretch, subject.own)
        return self._sign(subject, subject.own, places, op not in ("=", "<=")) is None

    def _owner(self, quantity: Quantity, subject: Subject) -> str | None:
        """A number belongs to what is named nearest before it in its clause, or else nearest after."""
        (clause, *_) = self.passage.clauses(quantity.at)
        subjects = self.evidence.vocabulary.subjects
        if subjects.get(subject.name) is not subject:
            return None  # a cell's column is seldom named
        rivals = [
            other
            for name, other in subjects.items()
            if other is not subject and "." not in name and other.type.kind in NUMERIC
            if other.is_input == subject.is_input and self.evidence.value_of(quantity, other) is not None
            if bool(other.units & quantity.units) >= bool(subject.units & quantity.units)
        ]
        for place in [
            *reversed(range(clause.start, quantity.at.start)),
            *range(quantity.at.stop, clause.stop),
        ]:
            stem = self.passage.words[place].stem
            if stem in subject.own:
                return None
            owners = [other for other in rivals if stem in other.own and stem not in subject.terms]
            if owners and self.passage.words[place].text not in UNITS:
                return f"the number may be `{owners[0].name}`"
        unnamed = not (subject.is_input or self.evidence.mentions(clause, subject.terms))
        if self.role == "conclusion" and unnamed and self.evidence.strange(clause):
            return f"the number may not be `{subject.name}`"
        if quantity.units or quantity.moment or self.role == "conclusion":
            return None
        return (
            None if self.evidence.mentions(clause, subject.terms) else "nothing says what the number counts"
        )

    def _bound(self, quantity: Quantity, subject: Subject, op: str) -> str | None:
        stated = quantity.op
        (clause, *_) = self.passage.clauses(quantity.at)
        # In `no receipt for $30`, the negation stops short of the number.
        turns = [
            n for n in range(clause.start, quantity.at.start) if self.passage.words[n].text in ("for", "on")
        ]
        spent = turns and self.evidence.mentions(
            range(clause.start, turns[-1]), self.evidence.rivals(subject)
        )
        lead = range(turns[-1] if spent else clause.start, quantity.at.start)
        # The negation of `no more than` is part of the bound.
        inner = re.search(r"\bnot? \w+ than\b", " ".join(self.passage.said(lead)))
        negated = len(set(self.evidence.negations(lead, subject)) - self.spent) > bool(inner)
        if self.role == "premise" and self._unsure(quantity.at.start, subject):
            return "the words do not state it as a fact"
        if stated == "~":
            near = (
                self.role == "conclusion"
                and op == "="
                and words.NEARLY.intersection(self.passage.said(clause))
            )
            return None if near else "the words do not give it as the exact figure"
        if self.role == "premise":
            stated = OPPOSITE[stated] if negated else stated
            fits = op in _IMPLIED.get(stated, (stated,))
        elif self.role == "condition":
            turned = negated or self.evidence.demands(quantity.at.start)
            fits = op == (OPPOSITE[stated] if turned else stated)
        elif negated:
            fits = op == OPPOSITE[stated]
        elif not subject.is_input and "up to" in " ".join(self.passage.said(lead)):
            fits = op == "="  # it promises that much, where a lower limit would satisfy `<=`
        else:  # to claim more than the words do cannot make them valid
            fits = op == stated or stated in _IMPLIED.get(op, ())
        return None if fits else "the words put the bound otherwise"
