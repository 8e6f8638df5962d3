"""Puts the readings back into our own words, and has a separate call hold those against the texts.

That call sees no logic and no reader's wording, and is not told which reading said what.
"""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from asp_policy._english.claims import claim_words
from asp_policy._english.words import series, spaced
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Meter, Request, prompt, quoted
from asp_policy._model.model import Model
from asp_policy._verify.cases import Premise
from asp_policy._verify.conversation import Conversation
from asp_policy._verify.reading import Reading, Statement, vocabulary
from asp_policy._verify.terms import declaring

_WORDINGS = {
    "fact": "In this case, {claim}.",
    "conclusion": "In this case, provided that {when}, then {claim}.",
    "even_if": "In this case, even if {when}, still {claim}.",
    "reason": "In this case, {claim}, because {when}.",
    "threshold": "The policy's limit lies exactly at “{when}”, which bears on whether {claim}.",
    "general": "In every case in which {when}, {claim}.",
    "needed": "In this case, it is required that {when}, in order that {claim}.",
    "enough": "In this case, all that is still required is that {when}, and then {claim}.",
    "depends": "In this case, whether {claim} depends on {when}.",
    "irrelevant": "In this case, whether {claim} does not depend on {when}.",
    "rule": "In this case, {claim}, and this comes about as the policy says: {when}",
}
_NOTHING = "(no statement about the policy)"


class Comparison(Reply):
    item: int
    differences: str
    match: Literal["same", "adds", "omits", "differs"]


class RoundTrip(Reply):
    items: list[Comparison]
    unlisted_inputs: list[str]


@dataclass(frozen=True, slots=True)
class Match:
    implied: bool = False  # the text implies our words
    covered: bool = False  # our words imply the text
    note: str = "the round trip gave no one answer"


class Paraphrases:
    """Each distinct fact, and each distinct reading of a sentence, as one numbered item."""

    def __init__(self, model: Model, conversation: Conversation, readings: list[Reading]) -> None:
        terms = {name: term for reading in readings for name, term in reading.terms.items()}
        self._policy, self._model, self._conversation = model, declaring(model, terms), conversation
        self._labels = {name: term.output.text or name for name, term in terms.items()}
        facts = dict.fromkeys(self._fact(premise) for reading in readings for premise in reading.premises)
        sentences = {
            (at, self._sentence(at, statements))
            for reading in readings
            for at, statements in enumerate(reading.sentences)
            if statements is not None
        }
        self.items = [*facts, *(words for _, words in sorted(sentences))]
        self._matches: dict[str, Match] = {}
        self.unlisted: list[str] = []  # inputs that the user states, and no reading has

    def request(self, meter: Meter | None = None) -> Request[RoundTrip]:
        items = "\n".join(f"{number}. {words}" for number, words in enumerate(self.items, 1))
        return Request(
            reply=RoundTrip,
            system=prompt(__package__, "round_trip"),
            shared=vocabulary(self._policy),
            prompt=f"{self._conversation.fenced()}\n{quoted('items', items)}",
            max_tokens=1000 + 80 * len(self.items),
            meter=meter,
        )

    def take(self, reply: RoundTrip) -> None:
        counts = Counter(each.item for each in reply.items)
        for each in reply.items:
            if counts[each.item] == 1 and 1 <= each.item <= len(self.items):
                implied, covered = each.match in ("same", "omits"), each.match in ("same", "adds")
                note = each.differences.strip() or f"the restatement {each.match}"
                self._matches[self.items[each.item - 1]] = Match(implied, covered, note)
        self.unlisted = reply.unlisted_inputs

    def of_fact(self, premise: Premise) -> Match:
        return self._matches.get(self._fact(premise), Match())

    def of_sentence(self, at: int, statements: tuple[Statement, ...]) -> Match:
        return self._matches.get(self._sentence(at, statements), Match())

    def _fact(self, premise: Premise) -> str:
        return f"Fact: {premise.words}"

    def _sentence(self, at: int, statements: tuple[Statement, ...]) -> str:
        words = " ".join(dict.fromkeys(map(self._statement, statements)))
        return f"Sentence {at + 1}: {words or _NOTHING}"

    def _statement(self, statement: Statement) -> str:
        model = self._model
        claim = claim_words(statement.claim, model, self._labels, nested=True)
        if statement.when is not None:
            when = claim_words(statement.when, model, self._labels)
        elif statement.kind == "rule":
            texts = (rule.text for rule in model.rules if rule.name in statement.names)
            when = " ".join(json.dumps(text, ensure_ascii=False) for text in texts)
        elif not (when := series(map(spaced, statement.names))):
            return f"In {'every' if statement.kind == 'general' else 'this'} case, {claim}."
        return _WORDINGS[statement.kind].format(claim=claim, when=when)
