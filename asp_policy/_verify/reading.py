"""One restatement, parsed and located in the texts. Nothing here calls a model or a solver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from asp_policy._base.errors import PolicyError, shorten
from asp_policy._model.claims import parse_claim
from asp_policy._verify import premises, statements
from asp_policy._verify.cover import uncovered
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.premises import Premise
from asp_policy._verify.replies import Claim, Restatement
from asp_policy._verify.results import Doubt
from asp_policy._verify.statements import Part, Statement

_Parsed = TypeVar("_Parsed")
_MOST_ITEMS = 200
_MOST_PLACES = 10


class Reading:
    def __init__(self, reply: Restatement, question: Evidence, answer: Evidence) -> None:
        self.question, self.answer, self._model = question, answer, question.vocabulary.model
        self._quote = answer.passage.quote
        self.faults: list[Doubt] = []  # what makes the reading unusable, and can be sent back
        self.premises: list[Premise] = []
        self.statements: list[Statement] = []
        self._supposed: list[Part] = []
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

    def _premise(self, quote: str, parse: Callable[[], Premise | None]) -> None:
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
                Part(premise.text, premise.formula, places[0], self._quote(places[0]), True)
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
            conditions.append(Part(item.condition.strip(), formula, near, self._quote(near), item.asserted))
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
