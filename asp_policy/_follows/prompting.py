"""The two things that a model is asked: to judge one criterion, and to split an instruction.

The judge sees what was asked, and no other verdict. Every part of a split is checked before it is used.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._documents.document import find_quotation
from asp_policy._follows.checkers import FORMAT, JUDGE, LIBRARY, read_constraint, read_constraints
from asp_policy._follows.measures import CheckOutcome
from asp_policy._follows.syntax import listed, mistake
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ReplyError, reply_error
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, prompt, quoted
from asp_policy._syntax.json_data import parse_json

_LONGEST_TEXT = 500_000  # characters. A judgement of a part would not be one of the text

_REPAIRS = 3
_NOT_ARGUMENTS = ("id", "check", "scope", "soft", "summary", "quote", "fallback")
# Words that demand nothing by themselves, and those that a formula stands for.
_JOINING = r"and|also|please|then|the|a|an|it|your|response|answer|must|should"
_LOGICAL = r"or|either|if|when|otherwise|else|unless"
_HEDGE = (
    r"ideally|preferably|optionally|optional|(?:I|we)(?: would|['’]d)? prefer|try to|feel free to|bonus"
    r"|(?:if|where|when|wherever) (?:possible|you (?:can|like|want|wish))|would be (?:nice|good|great)"
)
_CLAUSE_END = r"[.!?;](?!\S)|[\r\n。！？；]"
# A short line that is marked as a title, or is a label, and has something under it.
_HEADING = re.compile(
    r"^[ \t]*(?:#{1,6}(?:[ \t]+\S+){1,6}|\*\*(?:[^\s*]+ ){0,5}[^\s*]+\*\*:?|(?:\w+ ){0,2}\w+[:：])"
    r"(?=[ \t]*\r?\n\s*\S)",
    re.MULTILINE,
)
_ITEM_NUMBER = re.compile(r"^[ \t]*\d{1,3}[.)](?=\s)", re.MULTILINE)


class Judgement(Reply):
    reason: str
    answer: Literal["yes", "no", "unknown"]


def judge(client: ModelClient, criterion: str, text: str, asked: Mapping[str, str]) -> CheckOutcome:
    """`asked` is what the text replies to, by label: "Answer the question" means nothing without it."""
    if len(text) > _LONGEST_TEXT:
        return CheckOutcome(None, f"too long for the judge, which takes {_LONGEST_TEXT:,} characters")
    context = [quoted(label, words) for label, words in asked.items()]
    context += [prompt(__package__, "context")] if context else []
    request = Request(
        reply=Judgement,
        system=prompt(__package__, "judge"),
        shared="\n\n".join([*context, quoted("text", text)]),
        prompt=quoted("criterion", criterion),
        max_tokens=400,
    )
    try:
        reply = client._ask(request)
    except ReplyError as problem:
        return CheckOutcome(None, problem.diagnostics[0].message)
    return CheckOutcome({"yes": True, "no": False}.get(reply.answer), reply.reason.strip() or reply.answer)


class Checker(Reply):
    checker: str
    scope: list[str]
    arguments: str  # a JSON object, as text: a reply's schema cannot leave its keys open


class Part(Reply):
    id: str
    quote: str
    summary: str
    kind: Literal["logic", "semantic"]
    soft: bool
    check: Checker | None


class Split(Reply):
    constraints: list[Part]
    formula: str


def split(instruction: str, client: ModelClient | None) -> dict[str, Any]:
    """What a constraints file would hold."""
    client = client or ModelClient()
    reply = _ask_for_split(instruction, client)
    entries = client._map(partial(_entry, instruction, client), reply.constraints)
    taken = {part.id for part in reply.constraints}
    names = (
        name for at in range(1, len(instruction) + len(taken) + 2) if (name := f"unquoted_{at}") not in taken
    )
    for words in _unquoted(instruction, reply):
        criterion = prompt(__package__, "unquoted", words=words, instruction=instruction)
        fallback = "no constraint quotes these words"
        entries.append({"id": next(names), "quote": words, "fallback": fallback, **_for_judge(criterion)})
    document = {
        "format": FORMAT,
        "instruction": instruction,
        "split_by": client.model,
        "constraints": entries,
    }
    return document | {"formula": reply.formula.strip() or None}


def _for_judge(criterion: str) -> dict[str, str]:
    return {"check": JUDGE, "criterion": criterion}


def _request(reply: type[Any], text: str, max_tokens: int) -> Request[Any]:
    return Request(reply=reply, system=prompt(__package__, "split"), prompt=text, max_tokens=max_tokens)


def _ask_for_split(instruction: str, client: ModelClient) -> Split:
    """A bad formula or an invented quotation has no safe stand-in, so it ends in an error."""
    hint = f"\n\n{prompt(__package__, 'headings')}" if _HEADING.search(instruction) else ""
    request = _request(Split, quoted("instruction", instruction) + hint, 4000)
    for _ in range(1 + _REPAIRS):
        reply = _hardened(instruction, client._ask(request))
        if not (faults := "; ".join(_faults(instruction, reply))):
            return reply
        request = replace(
            request, turns=(*request.turns, (reply, prompt(__package__, "again", fault=faults)))
        )
    advice = "write the constraints in a file, or try another model"
    raise reply_error("model-reply", f"the model could not split the instruction: {faults}", advice)


def _hardened(instruction: str, reply: Split) -> Split:
    """A constraint stays soft only if the instruction hedges it: in its quote, or right beside that."""
    spans = _spans(instruction, reply)
    parts = []
    for part, (start, end) in zip(reply.constraints, spans, strict=True):
        if part.soft:
            others = [span for span in spans if span != (start, end)]
            left = max((min(last, start) for first, last in others if first < start), default=0)
            right = min((max(first, end) for first, last in others if last > end), default=len(instruction))
            before = re.split(_CLAUSE_END, instruction[left:start])[-1]
            after = re.split(_CLAUSE_END, instruction[end - 1 : right])[0][1:]
            if right < len(instruction) and end + len(after) == right:
                after = ""  # "No commas, and ideally a rhyme": the hedge belongs to the next one
            hedged = re.search(rf"(?i)\b(?:{_HEDGE})\b", before + instruction[start:end] + after)
            part = part.model_copy(update={"soft": hedged is not None})
        parts.append(part)
    return reply.model_copy(update={"constraints": parts})


def _spans(instruction: str, reply: Split) -> list[tuple[int, int]]:
    return [find_quotation(part.quote, instruction) or (0, 0) for part in reply.constraints]


def _faults(instruction: str, reply: Split) -> Iterator[str]:
    for part in reply.constraints:
        if find_quotation(part.quote, instruction) is None:
            yield f"the quote of `{part.id[:60]}` is not in the instruction, word for word"
        if not part.id.strip() or not part.summary.strip():
            yield "every constraint needs an id and a summary"
    if all(part.soft for part in reply.constraints):
        yield "there is no hard constraint, so any response would pass"
        return
    skeleton = [{"id": part.id, "soft": part.soft, **_for_judge("...")} for part in reply.constraints]
    try:
        read_constraints({"constraints": skeleton, "formula": reply.formula.strip() or None})
    except PolicyError as problem:
        yield _said(problem)


def _entry(instruction: str, client: ModelClient, part: Part) -> dict[str, Any]:
    start, end = find_quotation(part.quote, instruction) or (0, 0)
    entry = {
        "id": part.id,
        "summary": part.summary,
        "quote": instruction[start:end],
        "soft": part.soft or None,
    }
    if part.kind == "semantic":
        return entry | _for_judge(part.summary)
    check, request = part.check, None
    for repairs in range(1 + _REPAIRS):
        try:
            return entry | _validated(check)
        except PolicyError as problem:
            if problem.diagnostics[0].code == "not-installed":
                raise
            fault = _said(problem)
        if repairs == _REPAIRS:
            break
        if request is None or check is None:
            values = {"instruction": instruction, "constraint": part.model_dump_json()}
            fenced = {label: quoted(label, text) for label, text in values.items()}
            request = _request(Checker, prompt(__package__, "checker", fault=fault, **fenced), 1500)
        else:
            request = replace(
                request, turns=(*request.turns, (check, prompt(__package__, "again", fault=fault)))
            )
        try:
            check = client._ask(request)
        except ReplyError as problem:
            fault += f"; then {_said(problem)}"
            break
    return entry | {"fallback": f"the model gave no valid checker: {fault}"} | _for_judge(part.summary)


def _validated(check: Checker | None) -> dict[str, Any]:
    """Only the built-in checkers: a model does not get to call users' own functions."""
    if check is None or check.checker not in LIBRARY:
        raise mistake(f"a logic constraint needs one of the checkers {listed(LIBRARY)}")
    arguments = parse_json(check.arguments.strip() or "{}", "arguments", Budget())
    if not isinstance(arguments, dict) or any(key in arguments for key in _NOT_ARGUMENTS):
        raise mistake(f"the arguments must be a JSON object, without {listed(_NOT_ARGUMENTS)}")
    entry = {"scope": check.scope or None, "check": check.checker, **arguments}
    read_constraint(entry, "trial")
    return entry


def _said(problem: PolicyError) -> str:
    first = problem.diagnostics[0]
    return f"{first.message} ({first.advice})" if first.advice else first.message


def _unquoted(instruction: str, reply: Split) -> Iterator[str]:
    """The stretches that no constraint quotes, and that may demand something."""
    has_logic = re.search(r"(?i)\b(?:or|implies|iff)\b", reply.formula)
    idle = f"{_HEDGE}|{_JOINING}" + (f"|{_LOGICAL}" if has_logic else "")
    covered, body = 0, instruction
    for layout in _HEADING, _ITEM_NUMBER:
        body = layout.sub(lambda match: " " * len(match[0]), body)
    for start, end in [*sorted(_spans(instruction, reply)), (len(instruction), 0)]:
        stretch = body[covered:start]
        if re.search(r"[^\s\"'“”‘’.,;:!?()*•。、，；：–—-]", re.sub(rf"(?i)\b(?:{idle})\b", "", stretch)):
            yield stretch.strip(" \t\r\n.,;:")
        covered = max(covered, end)
