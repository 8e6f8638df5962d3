"""Has a model read a conversation into facts and statements, and checks of its reply what code can.

In each part of a reply the quotation or the sentence's number comes first, so that the logic is written
from it. The model never sees a trusted fact.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._english.claims import claim_words
from asp_policy._english.text import shown_value, type_for_prompt
from asp_policy._english.words import spaced
from asp_policy._llm.client import ModelClient
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Meter, Request, prompt, quoted
from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import Compare, Formula, leaves, names_in
from asp_policy._model.model import AMOUNTS, Model
from asp_policy._model.values import write_value
from asp_policy._syntax.spelling import show_exactly, spell_statement
from asp_policy._verify.cases import Premise, read_fact, type_of
from asp_policy._verify.conversation import Conversation, figures, lost_magnitude, quantities, stray_figure
from asp_policy._verify.results import Doubt
from asp_policy._verify.terms import Term, declaring, evaluated, without_braces

_Parsed = TypeVar("_Parsed")

APPROACHES = prompt(__package__, "approaches").split("\n\n")
_MOST_ITEMS = 400
_MOST_DATA = 100  # background facts that are shown
_FAULTS_SENT = 10
_NUMBER = r"(?<![\w.])[0-9]{1,30}(?:\.[0-9]{1,30})?"

Kind: TypeAlias = Literal[
    "fact", "conclusion", "even_if", "reason", "threshold", "general", "needed", "enough", "depends",
    "irrelevant", "rule",
]  # fmt: skip
_MAY_STAND_ALONE = ("fact", "conclusion", "general")  # with no `when`
_WITH_NAMES = ("depends", "irrelevant", "rule")  # whose `when` lists names


class Fact(Reply):
    quotes: list[str]
    name: str
    value: str


class Claim(Reply):
    kind: Kind
    when: str
    claim: str


class Sentence(Reply):
    number: int
    says: Literal["nothing", "claims", "inexpressible"]
    claims: list[Claim]


class Restatement(Reply):
    facts: list[Fact]
    sentences: list[Sentence]


@dataclass(frozen=True, slots=True)
class Statement:
    """One thing that a sentence says."""

    kind: Kind
    claim: Formula
    when: Formula | None
    names: tuple[str, ...]  # of inputs or rules, where `when` lists them
    written: Claim = field(compare=False)


class Reading:
    """`sentences` has the statements of each, or None where they could not be had."""

    def __init__(self, model: Model, conversation: Conversation, reply: Restatement) -> None:
        self._model, self._conversation, self.reply = model, conversation, reply
        self.faults: list[Doubt] = []  # of form, which can be sent back
        self.terms: dict[str, Term] = {}
        self.premises: list[Premise] = []
        self.sentences: list[tuple[Statement, ...] | None] = [None] * len(conversation.sentences)
        if len(reply.facts) + sum(len(each.claims) for each in reply.sentences) > _MOST_ITEMS:
            self.faults.append(Doubt("logic", f"there are more than {_MOST_ITEMS} facts and claims"))
            return
        self._read_facts(reply.facts)
        for at, text in enumerate(conversation.sentences):
            found = [each for each in reply.sentences if each.number == at + 1]
            self.sentences[at] = self._tried(text, partial(self._sentence, at, text, found))

    def to_dict(self) -> dict[str, Any]:
        def listed(in_part: bool) -> list[dict[str, str]]:
            own = (premise for premise in self.premises if (premise.formula is not None) == in_part)
            return [{"condition": premise.text, "quote": premise.quote} for premise in own]

        claims = [
            {"quote": text, **statement.written.model_dump()}
            for text, statements in zip(self._conversation.sentences, self.sentences, strict=True)
            for statement in statements or ()
        ]
        return {"facts": listed(False), "given": listed(True), "claims": claims}

    def unread_figure(self, at: int, known: set[Fraction]) -> Fraction | None:
        """A quantity in a sentence that is not `known`, in its logic, or in the text of what that names."""
        model, statements = declaring(self._model, self.terms), self.sentences[at] or ()
        logic = " ".join(f"{each.written.when} {each.written.claim}" for each in statements)
        used = {Fraction(number) for number in re.findall(r"[0-9]{1,30}(?:\.[0-9]{1,30})?", logic)}
        used |= {Fraction(a) * Fraction(b) for a, b in re.findall(rf"({_NUMBER})\s*\*\s*({_NUMBER})", logic)}
        texts = [rule.text for each in statements for rule in model.rules if rule.name in each.names]
        for formula in filter(None, (part for each in statements for part in (each.when, each.claim))):
            used |= {
                abs(Fraction(leaf.right))
                for leaf in leaves(formula)
                if isinstance(leaf, Compare) and isinstance(leaf.right, int | Fraction)
            }
            texts += [(model.inputs.get(name) or model.outputs[name]).text for name in names_in(formula)]
        used = used.union(known, *(values for text in texts for values in quantities(text or "")))
        written = quantities(self._conversation.sentences[at])
        return next((max(values) for values in written if not values & used), None)

    def _tried(self, quote: str, parse: Callable[[], _Parsed]) -> _Parsed | None:
        try:
            return parse()
        except PolicyError as problem:
            first = problem.diagnostics[0]
            message = f"{first.message} ({first.advice})" if first.advice else first.message
            self.faults.append(Doubt("quotation" if first.code == "quotation" else "logic", message, quote))
            return None

    def _read_facts(self, facts: list[Fact]) -> None:
        placed = []
        for fact in facts:
            quote = " … ".join(fact.quotes)
            places = [self._conversation.said_by_user(each) for each in fact.quotes]
            if not places or None in places:
                message = f"these words, quoted for `{shorten(fact.name)}`, are in none of the user's turns"
                self.faults.append(Doubt("quotation", message, shorten(quote)))
                continue
            words = " … ".join(map(self._conversation.run_on, filter(None, places), fact.quotes))
            lost = lost_magnitude(_numbers(fact.value), words)
            doubt = f"the words say {show_exactly(lost)}" if lost else ""
            for name in fact.name.split(","):
                if premise := self._tried(quote, partial(self._premise, name.strip(), fact.value, quote)):
                    placed.append((max(filter(None, places)), replace(premise, doubt=doubt)))
        placed.sort(key=lambda pair: pair[0])  # so that a later correction wins
        latest = {premise.name or premise.text: premise for _, premise in placed}
        self.premises = sorted(latest.values(), key=lambda premise: "[" in premise.name)  # rows, then cells

    def _premise(self, name: str, text: str, quote: str) -> Premise | None:
        model, text = self._model, text.strip()
        if not name:
            formula = parse_claim(self._unbraced(text), model, inputs_only=True)
            _check_figures(_numbers(text), text, quote)
            return Premise(text, formula=formula, words=claim_words(formula, model, {}), quote=quote)
        declared, working = type_of(model, name), ""
        if declared.kind == "table":
            if not re.fullmatch(r"[0-9]{1,3}", text):
                raise error("bad-fact", f"`{name}` is a table, so its value is its number of rows")
            words = f"{name} has exactly {int(text)} rows"
            return Premise(f"rows of {name} = {int(text)}", name, int(text), words=words, quote=quote)
        if declared.kind in AMOUNTS and text != "null":
            _check_figures(_numbers(text), text, quote)
            written, text = text.strip("{}"), show_exactly(evaluated(text.strip("{}")))
            working = "" if re.fullmatch(r"-?[0-9.]+", written) else f", worked out as {written}"
        elif declared.kind == "date":
            year = _numbers(text)[:1]
            short = [part % 100 for part in year if any(part % 100 in each for each in figures(quote))]
            _check_figures((short or year) + _numbers(text)[1:], " ".join([text, *map(str, short)]), quote)
        if (value := read_fact(model, name, text)) is None:
            return None
        shown = shown_value(write_value(declared, value))
        words = f"{spaced(name)} is {'exactly ' * (declared.kind == 'set')}{shown}{working}"
        return Premise(f"{name} = {shown}", name, value, words=words, quote=quote)

    def _sentence(self, at: int, text: str, found: list[Sentence]) -> tuple[Statement, ...] | None:
        if len(found) != 1:
            raise error("reading", f"sentence {at + 1} must be listed once, not {len(found)} times")
        says, claims = found[0].says, found[0].claims
        if says != "inexpressible" and bool(claims) != (says == "claims"):
            raise error("reading", f"sentence {at + 1} must have claims if and only if it says `claims`")
        if says == "inexpressible":
            return None
        logic = " ".join(f"{claim.when} {claim.claim}" for claim in claims)
        # A sentence may lean on a figure that stands elsewhere: "That is over the limit."
        context = [self._conversation.answer, *(turn.text for turn in self._conversation.turns)]
        elsewhere = set().union(*(values for each in context for values in figures(each)))
        compared = map(Fraction, re.findall(rf"[<=>]\s*-?({_NUMBER})(?![-0-9.])", logic))
        _check_figures([number for number in compared if number not in elsewhere], logic, text)
        return tuple(map(self._statement, claims))

    def _statement(self, written: Claim) -> Statement:
        model, kind, when = self._model, written.kind, written.when.strip()
        if bool(when) if kind == "fact" else not when and kind not in _MAY_STAND_ALONE:
            raise error("reading", f"a claim of the kind `{kind}` {'takes no' if when else 'needs a'} `when`")
        claim = self._formula(written.claim)
        if kind not in _WITH_NAMES:
            return Statement(kind, claim, self._formula(when) if when else None, (), written)
        names = tuple(name.strip(" {}") for name in when.split(","))
        for name in names:
            if kind != "rule":
                type_of(model, name)
            elif not any(rule.name == name and rule.text for rule in model.rules):
                raise error("reading", f"there is no rule `{shorten(name)}` with a text")
        return Statement(kind, claim, None, names, written)

    def _unbraced(self, text: str) -> str:
        return without_braces(text, self._model, self.terms)

    def _formula(self, text: str) -> Formula:
        return parse_claim(self._unbraced(text), declaring(self._model, self.terms))


def _numbers(logic: str) -> list[Fraction]:
    return [Fraction(number) for number in re.findall(_NUMBER, logic)]


def _check_figures(wanted: list[Fraction], logic: str, words: str) -> None:
    if (stray := stray_figure(wanted, _numbers(logic), words)) is not None:
        advice = "keep the figures as written; show arithmetic, and in a claim a number in words, in braces"
        raise error("quotation", f"{show_exactly(stray)} is not a figure of these words", advice=advice)


def vocabulary(model: Model) -> str:
    """The policy's names and what they mean, with no rule."""
    lines = [f"Policy: {model.title or model.name}", *filter(None, [model.context])]
    for heading, group in ("Inputs", model.inputs), ("Outputs", model.outputs):
        lines += ["", f"{heading}:"]
        for item in group.values():
            meaning = " ".join(filter(None, [item.text, item.context]))
            lines.append(f"- {item.name}: {type_for_prompt(item)}. {meaning}".rstrip())
    return quoted("vocabulary", "\n".join(lines))


def policy_text(model: Model) -> str:
    helpers = [f"% {h.name}({', '.join(h.parameters)}): {h.sentence()}" for h in model.helpers.values()]
    rules = [f"% rule {rule.name}: {rule.text or ''}\n{rule.code}" for rule in model.rules]
    data = [each for each in model.written_statements if each.rule is None][:_MOST_DATA]
    lines = [*helpers, " ".join(map(spell_statement, data)), *rules]
    return "\n".join([vocabulary(model), quoted("rules", "\n".join(filter(None, lines)))])


def read(
    client: ModelClient, meter: Meter, model: Model, conversation: Conversation, count: int
) -> list[Reading]:
    system = prompt(__package__, "read", facts=prompt(__package__, "facts"))
    shared, texts = policy_text(model), conversation.fenced()

    def one(approach: str) -> Reading:
        request = Request(
            reply=Restatement,
            system=system,
            shared=shared,
            prompt=f"{texts}\n{approach}",
            max_tokens=2000 + 2 * len(texts),
            meter=meter,
        )
        reading = Reading(model, conversation, client._ask(request))
        if not reading.faults:
            return reading
        # Only faults of form go back. A model that heard a verdict could word its way around it.
        faults = (f"- “{fault.quote}”: {fault.message}" for fault in reading.faults[:_FAULTS_SENT])
        turn = reading.reply, prompt(__package__, "mend", faults=quoted("faults", "\n".join(faults)))
        return Reading(model, conversation, client._ask(replace(request, turns=(turn,))))

    return client._map(one, APPROACHES[:count])
