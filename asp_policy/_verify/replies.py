"""What a model sends back. In each part the quotation comes first, so that the logic is written from it."""

from __future__ import annotations

from asp_policy._llm.replies import Reply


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
