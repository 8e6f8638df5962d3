"""Upgrades what `translate` keeps in a provenance file: the vocabulary, and the code of every draft.

A later run writes the policy from these again, so the types must never change without the code.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._model.records import open_record
from asp_policy._review.records import Provenance
from asp_policy._upgrade.planning import plan

_Data = dict[str, Any]


def upgraded_state(provenance: Provenance, path: str, grounds: Mapping[str, str], budget: Budget) -> _Data:
    """`grounds` gives the new digest for that of each draft's text."""
    state = provenance.extra
    if state.get("language") != "lp":
        return state
    try:
        entries = state["vocabulary"]["entries"]
        declarations = [f"%@ {e['role']} {e['name']}: {e['type']}" for e in entries]
        retyped = [e | {"type": re.sub(r"\bdecimal(?=\s*\()", "number", e["type"])} for e in entries]
        new = state | {
            "vocabulary": state["vocabulary"] | {"entries": retyped},
            "drafts": [_draft(d, declarations, retyped != entries, path, budget) for d in state["drafts"]],
            "grounds": {key: grounds.get(ground, ground) for key, ground in state["grounds"].items()},
        }
    except (KeyError, TypeError, AttributeError):
        raise error("upgrade", f"`{path}` is damaged", advice="restore it, or move it away") from None
    if new != state:
        with suppress(PolicyError):  # without the `llm` extra; the next run then judges those rules again
            new["judgements"] = _judgements(provenance, new, path, budget)
    return new


def _draft(draft: _Data, declarations: list[str], has_decimals: bool, path: str, budget: Budget) -> _Data:
    blocks = [f"%@ {rule['kind']} {rule['name']}\n{rule['code']}" for rule in draft["rules"]]
    try:
        text = plan({path: "\n".join([*declarations, *blocks]) + "\n"}, (), budget).after[path]
    except LimitError:
        raise
    except PolicyError as problem:
        failure = f"it could not be upgraded: {problem.diagnostics[0].message}"
        return draft | {"rules": [], "failure": draft["failure"] or failure} if has_decimals else draft
    lines = islice(text.split("\n"), len(declarations), None)  # an upgrade moves no line
    codes = ["\n".join(islice(lines, 1, block.count("\n") + 1)) for block in blocks]
    return draft | {
        "rules": [rule | {"code": code} for rule, code in zip(draft["rules"], codes, strict=True)]
    }


def _judgements(provenance: Provenance, new: _Data, path: str, budget: Budget) -> _Data:
    """Each is filed under what the judge was shown. It holds for the new code, which means the same."""
    from asp_policy._documents.document import Sentence
    from asp_policy._translate.job import State
    from asp_policy._translate.judging import rule_key
    from asp_policy._translate.outline import Outline

    sentences = Outline([Sentence(s.id, s.text) for s in provenance.sentences])
    before, after = (
        open_record(path, "a record of a translation", budget, data).read(State)
        for data in (provenance.extra, new)
    )
    keys = {
        rule_key(sentences, "lp", before.vocabulary, old): rule_key(sentences, "lp", after.vocabulary, rule)
        for one, other in zip(before.drafts, after.drafts, strict=True)
        for old, rule in zip(one.rules, other.rules, strict=False)
    }
    return {keys.get(key, key): judgement for key, judgement in new["judgements"].items()}
