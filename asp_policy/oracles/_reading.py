"""One question put to a model about one part of a record, and the checks on its reply."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.limits import Budget
from asp_policy._documents.document import find_quotation
from asp_policy._interview.questions import Answer, Question
from asp_policy._interview.results import spelt
from asp_policy._interview.trace import Entry
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import reply_error
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, prompt, quoted
from asp_policy._model.fact_text import Unquoted, interpret_value
from asp_policy._model.model import NONE, Type
from asp_policy._model.values import describe_type

_MOST_EARLIER = 5
_SHORTEST_QUOTATION = 4  # letters and digits: "a" and "no" stand in any record
_WORDS_FOR_UNKNOWN = ("", "unknown", "null", "n/a", "not stated", "not specified")
_THERE_IS_NONE = "(none)"
_LONGEST_SURROUNDINGS = 200  # characters on either side of a quotation
_SENTENCE_BREAK = re.compile(r"(?:\n|(?<=[.!?])\s)(?![a-z])|\n(?=\w+:)")
_WORD = re.compile(r"[^\W_]{5,}")


class YesOrNo(Reply):
    quotation: str
    answer: Literal["yes", "no", "unknown"]


class OneValue(Reply):
    quotation: str
    answer: str | None


class Members(Reply):
    quotation: str
    answer: list[str] | None


class Cell(Reply):
    column: str
    value: str


class Row(Reply):
    quotation: str
    cells: list[Cell]


class Rows(Reply):
    quotation: str
    answer: list[Row] | None


_FORMS: dict[str, tuple[type[YesOrNo | OneValue | Members | Rows], str, int]] = {
    "bool": (YesOrNo, "yes_or_no", 500),
    "set": (Members, "members", 1000),
    "table": (Rows, "rows", 8000),
}


def read_part(
    client: ModelClient, question: Question, earlier: Sequence[Entry], record: str, part: tuple[int, int]
) -> Answer:
    """A real passage may be about something else, so it must give the same answer when it is read alone."""
    text = record[slice(*part)]
    answer = _read(client, question, earlier, text, whole=text == record)
    if answer.evidence is None or question.kind == "table":  # a row says little without its table's heading
        return answer
    passage = _sentences_around(answer.evidence, text)
    if passage == text.strip():
        return answer
    alone = _read(client, question, (), passage, whole=True)
    if question._inside.read(alone.value) == question._inside.read(answer.value):
        return answer
    claimed = f'the model answered {shorten(spelt(answer.value))} with "{answer.evidence}"'
    return Answer(None, note=f"{claimed}, but {shorten(spelt(alone.value))} from that passage alone")


def _sentences_around(quotation: str, text: str) -> str:
    """Whole sentences, as "smokes daily" may have been cut from "She denies that she smokes daily"."""
    start = text.index(quotation)
    end = start + len(quotation)
    first, last = max(start - _LONGEST_SURROUNDINGS, 0), end + _LONGEST_SURROUNDINGS
    before = [found.end() for found in _SENTENCE_BREAK.finditer(text, first, end) if found.end() <= start]
    after = _SENTENCE_BREAK.search(text, end, last)
    return text[before[-1] if before else first : after.start() if after else last].strip()


def _read(
    client: ModelClient, question: Question, earlier: Sequence[Entry], record: str, whole: bool
) -> Answer:
    request = _request(question, earlier, record, whole)
    for _ in range(2):
        reply = client._ask(request)
        if reply.answer is None or _means_unknown(reply.answer, question._inside.place.type):
            return Answer(None)
        claimed = [reply.quotation, *(row.quotation for row in reply.answer if isinstance(row, Row))]
        found = [_found(quotation, record) for quotation in claimed]
        if None in found:
            lacking = claimed[found.index(None)]
            cause = (
                f'"{shorten(lacking)}", which is no passage of the record'
                if lacking.strip()
                else "no quotation"
            )
            said = "rows" if isinstance(reply, Rows) else json.dumps(reply.answer, ensure_ascii=False)
            return Answer(None, note=f"the model answered {shorten(said)} with {cause}")
        try:
            question._inside.read(value := _value(question, reply))
            return Answer(value, evidence=" | ".join(dict.fromkeys(filter(None, found))))
        except PolicyError as problem:
            cause = problem.diagnostics[0].message
            request = replace(request, turns=((reply, prompt(__package__, "misfit", problem=cause)),))
    raise reply_error("model-reply", f"the model's answer does not fit the question: {cause}")


def agreed(question: Question, findings: Sequence[Answer]) -> Answer:
    """A part that is silent counts for nothing, and parts that disagree leave the answer unknown."""
    known: dict[object, Answer] = {}
    for answer in findings:
        if answer.value is not None:
            known.setdefault(question._inside.read(answer.value), answer)
    if len(known) > 1:
        sides = "; ".join(f'{spelt(answer.value)} from "{answer.evidence}"' for answer in known.values())
        return Answer(None, note=f"parts of the record disagree: {sides}")
    notes = (answer.note for answer in findings if answer.note)
    return next(
        iter(known.values()), Answer(None, note=next(notes, "the model found no answer in the record"))
    )


def _request(question: Question, earlier: Sequence[Entry], text: str, whole: bool) -> Request[Any]:
    """Everything that the model is given. Only the question's own words and type come from the policy."""
    shape, form, length = _FORMS.get("" if question.optional else question.kind, (OneValue, "one_value", 500))
    declared = question._inside.place.type
    expects = "; ".join(f"`{name}` is {_described(kind)}" for name, kind in declared.columns)
    related = [f"{entry.question} {spelt(entry.answer)}" for entry in _related(question, earlier)]
    blocks = {
        "earlier-answers": "\n".join(related),
        "question": question.text,
        "how-to-read-the-question": question.context,
        "known-of-this-row": question.row and json.dumps(question.row, ensure_ascii=False),
    }
    shared = {"background": question.policy_context, "record" if whole else "part-of-the-record": text}
    return Request(
        reply=shape,
        system=prompt(__package__, "system"),
        shared=_fenced(shared),
        prompt=f"{_fenced(blocks)}\n\n{prompt(__package__, form, expects=expects or _described(declared))}",
        max_tokens=length,
    )


def _fenced(blocks: dict[str, Any]) -> str:
    return "\n\n".join(quoted(label, text) for label, text in blocks.items() if text)


def _described(declared: Type) -> str:
    """With every member, where a message would show only the first few."""
    if declared.optional:
        plain = _described(replace(declared, optional=False))
        return f"{plain}, or {_THERE_IS_NONE} if the record says that there is none (silence does not)"
    return f"one of {', '.join(declared.members)}" if declared.members else describe_type(declared)


def _related(question: Question, earlier: Sequence[Entry]) -> list[Entry]:
    """Chosen by the words that they share with the question: to go by the rules would give those away."""

    def words(*texts: str | None) -> set[str]:
        return set(_WORD.findall(" ".join(filter(None, texts)).casefold()))

    own = words(question.text, question.context)
    related = [entry for entry in earlier if entry.answer is not None and own & words(entry.question)]
    # Not in the order of their arrival, which varies in `arun`, and would defeat a recording.
    return sorted(related, key=lambda entry: (-len(own & words(entry.question)), entry.name))[:_MOST_EARLIER]


def _means_unknown(answer: object, declared: Type) -> bool:
    """Taken for a string, "unknown" would differ from every name that a rule forbids."""
    text = answer.strip().casefold() if isinstance(answer, str) else None
    return text in _WORDS_FOR_UNKNOWN and text not in declared.members


def _found(quotation: str, record: str) -> str | None:
    """The passage as the record has it."""
    place = (
        find_quotation(quotation, record) if sum(map(str.isalnum, quotation)) >= _SHORTEST_QUOTATION else None
    )
    return place and record[slice(*place)]


def _value(question: Question, reply: YesOrNo | OneValue | Members | Rows) -> object:
    if isinstance(reply, YesOrNo):
        return reply.answer == "yes"
    if isinstance(reply, OneValue) and question.optional and reply.answer:
        return _optional_value(reply.answer, question._inside.place.type)
    if not isinstance(reply, Rows):
        return reply.answer
    kinds = dict(question._inside.place.type.columns)
    rows = []
    for row in reply.answer or ():
        cells: dict[str, object] = {}
        for cell in row.cells:
            if cell.column in cells:
                raise error("bad-fact", f"a row has `{shorten(cell.column)}` twice")
            kind = kinds.get(cell.column, Type("string"))
            if kind.optional:
                cells[cell.column] = _optional_value(cell.value, kind)
            else:
                value = None if _means_unknown(cell.value, kind) else Unquoted(cell.value)
                cells[cell.column] = interpret_value(value, kind, Budget())
        rows.append(
            {column: value for column, value in cells.items() if value is not None or column not in kinds}
        )
    return rows


def _optional_value(text: str, declared: Type) -> object:
    """Only the word that the model was given says that there is none. Its `null` is unknown."""
    if text.strip().casefold() == _THERE_IS_NONE:
        return NONE
    if _means_unknown(text, declared):
        return None
    return interpret_value(Unquoted(text), replace(declared, optional=False), Budget())
