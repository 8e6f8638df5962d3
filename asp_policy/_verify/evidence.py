"""The words by which prose refers to a policy's inputs and outputs, and what a passage says of each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from asp_policy._english.text import type_for_prompt
from asp_policy._model import dates
from asp_policy._model.model import Declaration, Model, Type
from asp_policy._model.values import BadValue
from asp_policy._verify import words
from asp_policy._verify.passages import (
    FACTORS,
    PERIODS,
    QUALIFIERS,
    UNITS,
    Passage,
    Quantity,
    quantities,
    words_of,
)

_LONGEST_CLAUSE = 100  # words
_LAST_LATIN = "\u024f"
_ORDINARY = words.COMMON | words.VERDICT | words.ASIDES | {*UNITS, *PERIODS, *QUALIFIERS}


@dataclass(frozen=True, slots=True)
class Subject:
    """An input, an output, or a column of a table."""

    name: str
    type: Type
    text: str
    is_input: bool
    terms: frozenset[str]  # every stem in its name and its text
    own: frozenset[str]  # those that tell it from the other inputs, or from the other outputs
    units: frozenset[str]
    periods: frozenset[str]
    inverted: bool  # its name is a denial, as `no_receipt` is
    denying: bool  # its text is a denial, as `The claim needs no approval` is
    grounds: bool  # an output that lists what is wrong


class PolicyWords:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.subjects: dict[str, Subject] = {}
        outcomes = frozenset().union(*map(named, model.outputs))
        for group in model.inputs, model.outputs:
            names = Counter(term for name in group for term in named(name))
            texts = Counter(term for item in group.values() for term in _terms(item))
            for name, item in group.items():
                own = {term for term in named(name) if names[term] == 1} or named(name)
                # `Is it approved?` asks about an output, and does not state `manager_approved`.
                own = (own - outcomes or own) if group is model.inputs else own
                own = own | {term for term in _terms(item) if texts[term] == 1 and term not in named(name)}
                self.subjects[name] = _subject(item, frozenset(own), group is model.inputs)
                for column, cell in item.type.columns:
                    text = f"{item.text or ''} {item.context or ''}"
                    as_input = Declaration(column, cell, (), context=text)
                    self.subjects[f"{name}.{column}"] = _subject(as_input, named(column), True)
        self.input_terms = frozenset().union(*(self.subjects[name].terms for name in model.inputs))
        units = (unit for subject in self.subjects.values() for unit in subject.units)
        self.currencies = frozenset(filter(str.isupper, units))
        members = [member for subject in self.subjects.values() for member in subject.type.members]
        self.terms = frozenset().union(*(s.terms for s in self.subjects.values()), *map(named, members))

    def described(self) -> str:
        """What a restating model may know of the policy. It holds no rule, so none can colour a reading."""
        model = self.model
        lines = [f"Policy: {model.title or model.name}", *filter(None, [model.context])]
        for heading, group in ("Inputs", model.inputs), ("Outputs", model.outputs):
            lines += ["", f"{heading}:"]
            for item in group.values():
                lines.append(
                    f"- {item.name}: {type_for_prompt(item)}." + (f" {item.text}" if item.text else "")
                )
                lines += [f"  ({item.context})"] if item.context else []
                if group is model.inputs and item.type.optional:
                    lines.append(f"  (If it is said to have no value, `given` holds {item.name} = null.)")
        return "\n".join(lines)


@lru_cache(maxsize=4096)
def named(name: str) -> frozenset[str]:
    return words.terms(_parts(name))


def _parts(name: str) -> list[str]:
    return words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def _terms(item: Declaration) -> frozenset[str]:
    return named(item.name) | words.terms(words_of(item.text or ""))


def _subject(item: Declaration, own: frozenset[str], is_input: bool) -> Subject:
    name, text = _parts(item.name), words_of(item.text or "")
    everything = name + text + words_of(item.context or "")
    stated = re.findall(r"\b(?:how many|in) (?:full |calendar |business |us )?(\S+)", " ".join(text))
    # The first unit in the name or the question is the one. Failing that, any that is mentioned may be.
    exact = [UNITS[word] for word in name + stated if word in UNITS][:1]
    if currency := item.type.currency:
        exact = [frozenset({currency})]
    periodic = re.findall(r"\b(?:a|per|each|every|one|that|the) (\S+)", " ".join(everything))
    periods = {
        PERIODS[word] for word in periodic + [w for w in everything if w not in UNITS] if word in PERIODS
    }
    loose = [UNITS[word] for word in everything if word in UNITS and PERIODS.get(word) not in periods]
    return Subject(
        item.name,
        item.type,
        item.text or "",
        is_input,
        _terms(item),
        own,
        frozenset().union(*(exact or loose)),
        frozenset(periods),
        inverted=not {"no", "not", "non", "without"}.isdisjoint(name),
        denying=not is_input and item.type.kind == "bool" and any(map(words.is_negation, text)),
        grounds=not is_input and item.type.kind == "set" and not words.GROUNDS.isdisjoint(name),
    )


class Evidence:
    """A passage, read with a policy's vocabulary."""

    def __init__(self, text: str, vocabulary: PolicyWords) -> None:
        self.passage = Passage(text)
        self.vocabulary = vocabulary
        self.quantities = quantities(self.passage)
        phrases = (self.passage.between(*m.span()) for m in words.NEGATING.finditer(self.passage.plain))
        self._negating = {at[0] for at in phrases if not self.passage.stems(at) <= vocabulary.terms}

    def foreign(self) -> list[range]:
        """The sentences that are not in English, in which no check could see a negation or a bound."""
        found = []
        for _, group in groupby(enumerate(self.passage.words), lambda item: item[1].sentence):
            places = [n for n, _ in group]
            said = self.passage.said(places)
            other = sum(w in words.FOREIGN or (w.isalpha() and w[0] > _LAST_LATIN) for w in said)
            # `a`, `me` and `in` are words of too many languages to count.
            english = sum(len(w) > 2 and (w in words.FILLER or w in words.AUXILIARIES) for w in said)
            if other > english + ("i" in said):
                found.append(range(places[0], places[-1] + 1))
        return found

    def strange(self, clause: range, known: frozenset[str] = frozenset()) -> list[str]:
        """The words that are not ordinary ones, nor the policy's, nor among the `known` stems."""
        known |= self.vocabulary.terms
        read = {n for quantity in self.within(clause) for n in quantity.at}.union(self.negations(clause))
        return [
            word.text
            for word in (self.passage.words[n] for n in clause if n not in read)
            if words.terms([word.text]) and word.text not in _ORDINARY
            if word.stem not in known and words.opposite(word.text) not in known
        ]

    def mentions(self, stretch: Iterable[int], terms: frozenset[str]) -> list[int]:
        """The words that name one of the terms, or its opposite."""
        own = self.passage.words
        return [n for n in stretch if own[n].stem in terms or words.opposite(own[n].text) in terms]

    def affirms(
        self, position: int, terms: frozenset[str], subject: Subject, spent: Container[int] = ()
    ) -> bool | None:
        """Whether its clause affirms the word at a position or denies it. None if that is not plain.

        The `spent` negations belong to something else.
        """
        passage = self.passage
        (clause,) = passage.clauses([position])
        if len(clause) > _LONGEST_CLAUSE:
            return None
        said = passage.said(clause)
        negations = [n for n in self.negations(clause, subject) if passage.words[n].text != "nor"]
        negations = [n for n in negations if n not in spent]
        if len(negations) > 1:
            return None
        denied = bool(negations) or "nor" in said
        if negations and {"or", "nor"}.isdisjoint(said):
            # In `not signed off for my trip abroad`, the negation is spent on the first thing that it meets.
            following = (passage.words[n].stem for n in range(negations[0] + 1, clause.stop))
            rivals = self.rivals(subject)
            first = next((stem for stem in following if stem in rivals | terms | subject.terms), None)
            denied = first is None or first in terms | subject.terms
        # The `time` of `part-time` goes with the word before it.
        pair = passage.said(range(max(clause.start, position - 1), position + 1))
        return any(words.opposite(word) in terms for word in pair) == denied

    def demands(self, position: int) -> bool:
        """Whether the word is what is needed: the approval, in `trips abroad need approval`."""
        (clause,) = self.passage.clauses([position])
        for word in reversed(self.passage.said(range(clause.start, position))):
            if word in ("for", "on"):
                break
            if word in words.NECESSITIES:
                return True
        rest = " ".join(self.passage.said(range(position, clause.stop)))
        return bool(
            re.search(r"\b(?:is|are|be)(?:n't| not| also| still)? (?:needed|required|necessary)\b", rest)
        )

    def supposes(self, position: int) -> bool:
        """Whether the word stands in a condition or a general rule, and not in an assertion."""
        passage = self.passage
        (clause,) = (opening,) = passage.clauses([position])
        while passage.words[opening.start].text == "and" and opening.start > passage.sentences(clause)[0]:
            (opening,) = passage.clauses([opening.start - 1])
        first = passage.said(opening)[:3]
        if first[first[0] == "only" :][:1] and first[first[0] == "only"] in words.CONDITIONS:
            return True
        if first == ["as", "long", "as"] or self.demands(position):
            return True
        said = passage.said(clause)
        if self._is_generic(clause, position):
            return True
        general = words.GENERALITIES.intersection(passage.said(range(clause.start, position)))
        return words.ASSERTIONS.isdisjoint(said[:2]) and bool(general or words.NECESSITIES.intersection(said))

    def _is_generic(self, clause: range, position: int) -> bool:
        """Whether it opens with a bare plural, as `trips abroad` does."""
        lead = self.passage.said(range(clause.start, min(clause.stop, max(position + 1, clause.start + 2))))
        determined = lead[0] in words.FILLER or not {"the", *words.ASSERTIONS}.isdisjoint(lead[:-1])
        plural = any(re.fullmatch(r"[a-z]{3,}(?<![su])s", word) for word in lead[:3])
        return plural and not determined

    def negations(self, stretch: Iterable[int], subject: Subject | None = None) -> list[int]:
        """`declined` is no negation where it is the subject's name."""
        own, name = self.passage.words, named(subject.name) if subject else frozenset()
        found = (n for n in stretch if words.is_negation(own[n].text) or n in self._negating)
        return [n for n in found if own[n].stem not in name]

    def rivals(self, subject: Subject) -> frozenset[str]:
        """The terms of the other inputs that a negation could be about."""
        others = [s for s in self.vocabulary.subjects.values() if s.type.kind == "bool" and s is not subject]
        return frozenset().union(*(other.own for other in others if other.is_input))

    def member_at(self, stretch: range, subject: Subject, member: str) -> list[int]:
        """Where a member is named, unless as part of a longer one: `platinum` is not in `platinum pro`."""
        stems = self.passage.stems(n for clause in self.passage.clauses(stretch) for n in clause)

        def parts(name: str) -> set[str]:
            return {words.stem(word) for word in words_of(name)}

        own = parts(member)
        if not own <= stems or any(own < parts(other) <= stems for other in subject.type.members):
            return []
        return [n for n in stretch if self.passage.words[n].stem in (named(member) or own)]

    def within(self, stretch: Iterable[int]) -> list[Quantity]:
        inside = set(stretch)
        return [quantity for quantity in self.quantities if not inside.isdisjoint(quantity.at)]

    def value_of(self, quantity: Quantity, subject: Subject) -> Fraction | None:
        """A quantity in the subject's units; None if it cannot be its value."""
        kind, zone = subject.type.kind, self.vocabulary.model.timezone
        if kind in ("date", "datetime"):
            with suppress(BadValue):
                read = dates.day_number if kind == "date" else dates.instant_number
                return Fraction(subject.type.as_number(read(quantity.moment, zone)))
            return None
        if quantity.value is None or (factor := unit_factor(quantity, subject)) is None:
            return None
        currencies = self.vocabulary.currencies
        if not subject.units and is_money(quantity.units) and currencies and not quantity.units & currencies:
            return None
        period = quantity.period or self._period_before(quantity, subject)
        if period and period not in subject.periods:
            rates = [FACTORS[own, period] for own in sorted(subject.periods) if (own, period) in FACTORS]
            if not rates or "day" in subject.periods or period == "day":  # a week has five days, or seven
                return None
            factor *= rates[0]
        return quantity.value * factor

    def _period_before(self, quantity: Quantity, subject: Subject) -> str | None:
        """As in `my annual income is 48,000`."""
        said = self.passage.said(self.passage.clauses(quantity.at)[0])
        adjectives = {
            "annual": "year",
            "yearly": "year",
            "monthly": "month",
            "weekly": "week",
            "daily": "day",
        }
        return next((adjectives[word] for word in said if word in adjectives and subject.periods), None)


def unit_factor(quantity: Quantity, subject: Subject) -> Fraction | None:
    """What turns the quantity's unit into the subject's. A currency is never converted."""
    if not quantity.units or quantity.units & subject.units:
        return Fraction(1)
    if not subject.units:
        return (
            Fraction(1) if subject.type.kind in ("decimal", "rational") and is_money(quantity.units) else None
        )
    pairs = [(given, own) for given in sorted(quantity.units) for own in sorted(subject.units)]
    return next((FACTORS[pair] for pair in pairs if pair in FACTORS), None)


def is_money(units: frozenset[str]) -> bool:
    return any(unit.isupper() for unit in units)
