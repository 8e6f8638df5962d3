"""Adds and removes single cases in the text of a case file, keeping its comments and its layout."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

import yaml

from asp_policy._analysis.cases.files import FORMAT
from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._model.located import Part
from asp_policy._model.records import to_yaml


def edited(text: str, file: str, remove: Collection[str], add: list[dict[str, Any]], budget: Budget) -> str:
    """The text must be a sound case file, or empty. `remove` holds names. New cases go last."""
    if not remove and not add:
        return text
    if (before := Part.parse(text, file, budget).value) is None:
        text, before = (
            text + "\n" * bool(text.rpartition("\n")[2]) + f"format: {FORMAT}\n",
            {"format": str(FORMAT)},
        )
    # A default would fill in a fact that the owner's case leaves unknown.
    defaults = before.get("facts") if isinstance(before.get("facts"), dict) else {}
    add = [
        case | {"facts": case["facts"] | {n: None for n in defaults if n not in case["facts"]}}
        for case in add
    ]
    old = before.get("cases") if isinstance(before.get("cases"), list) else []
    wanted = [case for case in old if case["name"] not in remove]
    wanted += Part.parse(to_yaml(add, inline=False), file, budget).value
    try:
        for at in reversed([at for at, case in enumerate(old) if case["name"] in remove]):
            text = _without(text, at)
        text = _with(text, add) if add else text
        after = Part.parse(text, file, budget).value
        if after | {"cases": after["cases"] or []} == before | {"cases": wanted}:
            return text
    except LimitError:
        raise
    except (PolicyError, yaml.YAMLError, LookupError, TypeError):
        pass
    advice = "list its cases one below the other under `cases:`, with no alias to one of the owner's"
    raise error("bad-case", f"`{file}` is laid out in a way that `amend` cannot edit safely", advice=advice)


def _nodes(text: str) -> tuple[Any, Any, Any]:
    """The document, the key `cases` and its value."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    key, cases = next((pair for pair in root.value if pair[0].value == "cases"), (None, None))
    return root, key, cases


def end_of(node: Any) -> int:
    """A block's own end lies after the comments that follow it."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    parts = (
        [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
    )
    return max(map(end_of, parts))


def after_line(text: str, offset: int) -> int:
    return text.find("\n", max(offset - 1, 0)) + 1 or len(text)


def _without(text: str, at: int) -> str:
    cases = _nodes(text)[2]
    start, end = cases.value[at].start_mark.index, end_of(cases.value[at])
    if cases.flow_style:
        return text[:start] + re.sub(r"\A\s*,", "", text[end:])
    start = text.rfind("\n", 0, text.rindex("-", 0, start)) + 1
    return text[: start - text[:start].endswith("\n\n")] + text[after_line(text, end) :]


def _with(text: str, add: list[dict[str, Any]]) -> str:
    text += "\n" * (not text.endswith("\n"))
    root, key, cases = _nodes(text)
    has_cases = isinstance(cases, yaml.SequenceNode) and cases.value
    if root.flow_style or (has_cases and cases.flow_style):
        inline = ", ".join(to_yaml(case, inline=True).strip() for case in add)
        if cases is None:
            return (
                f"{text[: root.start_mark.index + 1]}cases: [{inline}], {text[root.start_mark.index + 1 :]}"
            )
        at = end_of(cases.value[-1]) if has_cases else cases.start_mark.index + 1
        return text[:at] + ", " * bool(has_cases) + inline + text[at:]
    indent = " " * root.start_mark.column
    if has_cases:
        dash = text.rindex("-", 0, cases.value[0].start_mark.index)
        indent = " " * (dash - text.rfind("\n", 0, dash) - 1)
    blocks = [re.sub(r"(?m)^(?=.)", indent, to_yaml([case], inline=False)) for case in add]
    if has_cases:
        at = after_line(text, end_of(cases))
        return text[:at] + "".join("\n" + block for block in blocks) + text[at:]
    if cases is None:
        at = after_line(text, end_of(root))
        return f"{text[:at]}{indent}cases:\n" + "\n".join(blocks) + text[at:]
    colon = text.index(":", key.end_mark.index) + 1
    text = text[:colon] + text[max(colon, cases.end_mark.index) :]
    at = after_line(text, colon)
    return text[:at] + "\n".join(blocks) + text[at:]
