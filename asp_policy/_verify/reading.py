"""Has a model restate a question and an answer in logic, and finds each part of its reply in the texts.

The model sees the vocabulary, and never a rule or a trusted fact. In each part of a reply the quotation
comes first, so that the logic is written from it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from asp_policy._base.errors import PolicyError, shorten
from asp_policy._llm.client import ModelClient
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, prompt, quoted
from asp_policy._model.claims import parse_claim
from asp_policy._verify import premises, statements
from asp_policy._verify.coverage import uncovered
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.premises import StatedPremise
from asp_policy._verify.results import Doubt
from asp_policy._verify.statements import ClaimPart, StatedClaim

_Parsed = TypeVar("_Parsed")
_MOST_ITEMS = 200
_MOST_PLACES = 10

APPROACHES = prompt(__package__, "approaches").split("\n\n")
_FAULTS_SENT = 10


class Fact(Reply):
    quote: str
    name: str
    value: str


class Given(Reply):
    quote: str
    condition: str


class Supposition(Reply):
    quote: str
    condition: str
    asserted: bool


class Claim(Reply):
    quote: str
    suppositions: list[Supposition]
    claim: str


class Restatement(Reply):
    facts: list[Fact]
    given: list[Given]
    claims: list[Claim]
    pleasantries: list[str]
    untranslated: list[str]


class Draft(Reply):
    answer: str
    logic: Restatement


class ParsedRestatement:
    def __init__(self, reply: Restatement, question: Evidence, answer: Evidence) -> None:
        self.question, self.answer, self._model = question, answer, question.vocabulary.model
        self._quote = answer.passage.quote
        self.faults: list[Doubt] = []  # what makes the reading unusable, and can be sent back
        self.premises: list[StatedPremise] = []
        self.statements: list[StatedClaim] = []
        self._supposed: list[ClaimPart] = []
        self._taken: set[tuple[range, str]] = set()
        if max(len(reply.facts), len(reply.given), len(reply.claims)) > _MOST_ITEMS:
            self.faults.append(Doubt("logic", f"a list has more than {_MOST_ITEMS} items"))
            reply = Restatement(facts=[], given=[], claims=[], pleasantries=[], untranslated=[])
        for fact in reply.facts:
            self._premise(
                fact.quote, partial(premises.fact_premise, self._model, fact.name.strip(), fact.value)
            )
        for given in reply.given:
            self._premise(given.quote, partial(premises.given_premise, self._model, given.condition))
        for claim in reply.claims:
            self._claim(claim)
        borrowed = set().union(*(statement.findings.borrowed for statement in self.statements))
        self.premises = premises.examine(self.premises, question, borrowed)
        pleasantries = [at for quote in reply.pleasantries for at in answer.passage.find(quote)]
        self.untranslated = uncovered(answer, self.statements, pleasantries)
        quotes = filter(str.strip, reply.untranslated)
        self.given_up = {n for quote in quotes for at in self._places(quote) for n in at}
        self.untranslated |= self.given_up

    def _parsed(self, quote: str, parse: Callable[[], _Parsed]) -> _Parsed | None:
        try:
            return parse()
        except PolicyError as problem:
            self.faults.append(Doubt("logic", premises.fault_of(problem), shorten(quote)))
            return None

    def _places(self, quote: str) -> list[range]:
        places = self.answer.passage.find(quote)
        if not places:
            self.faults.append(Doubt("quotation", "these words are not in the answer", shorten(quote)))
        return places

    def _premise(self, quote: str, parse: Callable[[], StatedPremise | None]) -> None:
        if (premise := self._parsed(quote, parse)) is None:
            return
        places = self.question.passage.find(quote)
        if len(places) > _MOST_PLACES:
            self.faults.append(
                Doubt("quotation", "these words stand too often to be told apart", shorten(quote))
            )
        elif places:
            self.premises.append(
                replace(premise, places=places, quote=self.question.passage.quote(places[0]))
            )
        elif premise.formula is not None and (places := self.answer.passage.find(quote)):
            # An answer cannot supply its own facts.
            self._supposed.append(
                ClaimPart(premise.text, premise.formula, places[0], self._quote(places[0]), True)
            )
        else:
            message = f"these words, quoted for `{shorten(premise.text)}`, are not in the question"
            self.faults.append(Doubt("quotation", message, shorten(quote)))

    def _claim(self, claim: Claim) -> None:
        if not (places := self._places(claim.quote)):
            return
        # Words that stand twice are covered once for each time that they are restated.
        at = next((place for place in places if (place, claim.claim) not in self._taken), places[0])
        self._taken.add((at, claim.claim))
        conditions = list(self._supposed)
        for item in claim.suppositions:
            formula = self._parsed(item.quote, partial(parse_claim, item.condition, self._model))
            if formula is None or not (found := self._places(item.quote)):
                return
            near = min(found, key=lambda place: abs(place.start - at.start))
            conditions.append(
                ClaimPart(item.condition.strip(), formula, near, self._quote(near), item.asserted)
            )
        statement = self._parsed(
            claim.quote,
            partial(statements.statement_of, self._model, claim.claim, at, self._quote(at), conditions),
        )
        if statement is not None:
            statements.examine(statement, self.answer, self.question)
            self.statements.append(statement)

    def to_dict(self) -> dict[str, Any]:
        def listed(facts: bool) -> list[dict[str, Any]]:
            own = [premise for premise in self.premises if (premise.name is not None) == facts]
            return [{"condition": p.text, "quote": p.quote, "doubt": p.doubt} for p in own]

        claims = [
            {
                "claim": statement.conclusion.text,
                "quote": statement.quote,
                "suppositions": [
                    {"condition": part.text, "quote": part.quote, "asserted": part.asserted}
                    for part in statement.conditions
                ],
            }
            for statement in self.statements
        ]
        return {"facts": listed(True), "given": listed(False), "claims": claims}


def restate(client: ModelClient, question: Evidence, answer: Evidence, count: int) -> list[ParsedRestatement]:
    texts = {"question": question.passage.text, "answer": answer.passage.text}

    def read(approach: str) -> ParsedRestatement:
        request = Request(
            reply=Restatement,
            system=prompt(__package__, "restate_system", logic=prompt(__package__, "logic")),
            shared=quoted("vocabulary", question.vocabulary.described()),
            prompt=prompt(
                __package__, "restate", approach=approach, **{k: quoted(k, t) for k, t in texts.items()}
            ),
            max_tokens=2000 + sum(map(len, texts.values())),
        )
        reply = client._ask(request)
        reading = ParsedRestatement(reply, question, answer)
        if not reading.faults:
            return reading
        # Only faults of form go back. A model that heard our doubts could word its way around them.
        faults = "\n".join(f"- “{fault.quote}”: {fault.message}" for fault in reading.faults[:_FAULTS_SENT])
        turn = reply, prompt(__package__, "mend", faults=quoted("faults", faults))
        return ParsedRestatement(client._ask(replace(request, turns=(turn,))), question, answer)

    return client._map(read, APPROACHES[:count])
