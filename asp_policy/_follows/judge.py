"""Asks a model about one criterion. It sees nothing of the other constraints, and can answer for none."""

from __future__ import annotations

from typing import Literal

from asp_policy._follows.measures import Outcome
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.prompts import prompt, quoted
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request

_LONGEST_TEXT = 500_000  # characters. A judgement of a part would not be one of the text


class Judgement(Reply):
    reason: str
    answer: Literal["yes", "no", "unknown"]


def judge(client: ModelClient, criterion: str, text: str) -> Outcome:
    if len(text) > _LONGEST_TEXT:
        return Outcome(None, f"too long for the judge, which takes {_LONGEST_TEXT:,} characters")
    request = Request(
        reply=Judgement,
        system=prompt(__package__, "judge"),
        shared=quoted("text", text),
        prompt=quoted("criterion", criterion),
        max_tokens=400,
    )
    try:
        reply = client._ask(request)
    except ReplyError as problem:
        return Outcome(None, problem.diagnostics[0].message)
    return Outcome({"yes": True, "no": False}.get(reply.answer), reply.reason.strip() or reply.answer)
