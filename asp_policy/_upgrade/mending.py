"""Applies the mends that come with refusals, where they can change no result."""

from __future__ import annotations

from dataclasses import replace

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._upgrade.rescaling import OldPolicy
from asp_policy._upgrade.sources import Edit, Texts, edit_at, edited, model_of


def mended(texts: Texts, budget: Budget) -> tuple[Texts, Model]:
    """The mended texts, and their model in whole units. Raises the refusals that only the author can mend."""
    seen = [texts]
    while True:
        whole = OldPolicy(texts, budget).in_whole_units()
        try:
            return texts, model_of(whole, budget)
        except LimitError:
            raise
        except PolicyError as refusal:
            errors = [found for found in refusal.diagnostics if found.severity == "error"]
        edits: set[Edit] = set()
        for found in errors:
            own = (
                {edit_at(texts, *edit) for edit in found.fix.edits}
                if found.fix and found.fix.is_safe
                else set()
            )
            if all(a == b or not _overlap(a, b) for a in own for b in edits):
                edits |= own
        before, texts = texts, edited(texts, edits)
        if texts in seen:
            raise PolicyError(*(_for_the_author(found, before) for found in errors))
        seen.append(texts)


def _overlap(one: Edit, other: Edit) -> bool:
    return one.file == other.file and one.start <= other.end and other.start <= one.end


def _for_the_author(found: Diagnostic, texts: Texts) -> Diagnostic:
    """Quotes the line as the author has it, and shows the mend."""
    span = found.span
    if span and span.text and span.file in texts:
        found = replace(found, span=replace(span, text=texts[span.file].split("\n")[span.line - 1]))
    if not found.fix:
        return found
    after = edited(texts, [edit_at(texts, *edit) for edit in found.fix.edits])
    old = {line for text in texts.values() for line in text.split("\n")}
    lines = [line.strip() for text in after.values() for line in text.split("\n") if line not in old]
    advice = [found.advice] if found.advice else []
    advice += [f"mended, it reads `{line}`" for line in lines if line and line not in (found.advice or "")]
    return replace(found, advice="; ".join(advice) or None)
