"""Splits bare text into a set's members: `a, b`, `"a","b"`, a Postgres array, or a Python set or tuple."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._model.model import Type

_ADVICE = """write a list with each member in double quotes, as in ["a", "b"]; [] is the empty one"""
_SEPARATOR = re.compile(r"[,;|\n]")
_EMPTY = re.compile(r"(?:set|frozenset)?\(\s*+\)|\{\s*+\}")
_WRAPPED = re.compile(r"\{(.*)\}|\((.*)\)|frozenset\(\{(.*)\}\)", re.DOTALL)
_MEMBER = re.compile(
    r"""[^\S\n]*+(?:(?P<quoted>"(?:[^"\\]|\\["'\\])*+"|'(?:[^'\\]|\\["'\\])*+')[^\S\n]*+"""
    r"|(?P<bare>[^,;|\n]*+))(?P<end>[,;|\n]\s*+|\Z)"
)
# As in `O'Brien` and `Smith (UK)`.
_PART_OF_A_NAME = re.compile(r"(?<=\w)['’](?=\w)|(?<=\w) \([\w .-]++\)")
_STRAY = re.compile(r"""[\[\](){}"'`‘’‚“”„«»]""")
# Between brackets: a member that is missing, an escape, or an entry of a mapping.
_NO_MEMBER = re.compile(r"\A(?:(?i:null|nan)|None|<NA>|)\Z|\\|: |=>")


def split_members(text: str, declared: Type, unpadded: Callable[[str], str]) -> list[str]:
    if _EMPTY.fullmatch(text):
        return []
    wrapped = _WRAPPED.fullmatch(text)
    inner = wrapped[wrapped.lastindex or 0].strip() if wrapped else text
    found = list(_members(inner))
    if wrapped and len(found) > 1 and not found[-1][0]:  # after the comma of `('a',)`
        found.pop()
    elif text[0] == "(" and wrapped and len(found) == 1 and not found[0]["quoted"]:
        raise _unclear(text)  # `(none)` is a remark, and `(5)` may be negative
    members = []
    for each in found:
        if each["quoted"]:
            member = re.sub(r"\\(.)", r"\1", each["quoted"][1:-1])
            # The quotes of `"a,b"` may be around one member, or around the list.
            is_alone = not wrapped and len(found) == 1 and bool(declared.element)
            if is_alone and (not member or _SEPARATOR.search(member) or _has_stray(member)):
                raise _unclear(text)
        else:
            member = unpadded(each["bare"])
            refuse_stray(member, declared)
            if wrapped and declared.element and _NO_MEMBER.search(member):
                raise _unclear(text)
        if wrapped and each["end"][:1] not in ",":  # to Postgres, `{a;b}` has one member
            raise _unclear(text)
        members.append(member)
    return members


def _members(text: str) -> Iterator[re.Match[str]]:
    for found in _MEMBER.finditer(text):
        yield found
        if not found["end"]:
            return


def refuse_stray(member: str, declared: Type) -> None:
    """Any other set refuses such a member as not one of its own."""
    if declared.element == "string" and _has_stray(member):
        message = f"the member {shorten(member)} has a stray bracket or quote"
        raise error("bad-fact", message, advice=_ADVICE)


def _has_stray(member: str) -> bool:
    return bool(_STRAY.search(_PART_OF_A_NAME.sub("", member)))


def _unclear(text: str) -> PolicyError:
    return error("bad-fact", f"it is not clear which members {shorten(text)} has", advice=_ADVICE)
