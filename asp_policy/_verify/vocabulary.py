"""A policy's inputs and outputs: as a model is shown them, and as the words by which prose refers to them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from asp_policy._model.model import Declaration, Model, Type
from asp_policy._model.values import describe_type
from asp_policy._verify import words
from asp_policy._verify.passages import words_of
from asp_policy._verify.quantities import PERIODS, UNITS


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


class Vocabulary:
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
                lines.append(f"- {item.name}: {_type(item)}." + (f" {item.text}" if item.text else ""))
                lines += [f"  ({item.context})"] if item.context else []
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


def _type(item: Declaration) -> str:
    if item.type.kind == "atoms":
        return f"atoms with {' or '.join(str(arity) for _, arity in item.predicates)} arguments"
    if item.type.kind == "table":
        return f"a table of ({'; '.join(f'{name}: {_plain(cell)}' for name, cell in item.type.columns)})"
    return _plain(item.type)


def _plain(declared: Type) -> str:
    if declared.members:  # in full, which `describe_type` is not
        return f"{'a set of any' if declared.kind == 'set' else 'one'} of {', '.join(declared.members)}"
    return {"date": "a date", "datetime": "a date and time"}.get(declared.kind) or describe_type(declared)
