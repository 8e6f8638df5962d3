"""A shown term that has no name is no output, so `diff` must answer for it in some other way."""

from __future__ import annotations

import re

from asp_policy._analysis.rewriting import derived
from asp_policy._base.errors import Span
from asp_policy._model.model import Model
from asp_policy._syntax.problems import MOST_SHOWN

# One whole statement, with no comment, string or call of a function in it.
_PLAIN = re.compile(r'#show((?:[^."%@]|\.\.)*)\.')
_NAME = re.compile(r"(?<![\w'#])(?!not\b)(_*[a-z][\w']*)(\(\s*[^\s)])?")


def unseen(old: Model, new: Model) -> list[str]:
    """A doubt, unless both show the same unnamed terms, and those follow from the outputs."""
    if old.digest == new.digest:
        return []
    if any(len(model.warnings) >= MOST_SHOWN and not model.inputs for model in (old, new)):
        return ["there are too many warnings to tell whether a `#show` was left out"]
    before, after = (
        {_settled_text(model, item.span) for item in model.warnings if item.code == "unnamed-show"}
        for model in (old, new)
    )
    if before == after and None not in before:
        return []
    return ["a `#show` of a term with no name was not compared (give it one, as in `#show total(X)`)"]


def _settled_text(model: Model, span: Span | None) -> str | None:
    """The statement, if its text and the outputs are all that its meaning rests on."""
    plain = span and _PLAIN.match(span.text, span.column - 1)
    if not plain:
        return None
    shown = {predicate for output in model.outputs.values() for predicate in output.predicates}
    hidden = {p[0].lstrip("-") for item in model.statements for p in derived(item) if p not in shown}
    # A shown term of the same name would be mixed with the predicate's atoms in one output.
    hidden |= {name.lstrip("#-") for name, _ in shown if name[0] == "#"}
    text = plain[1]
    for match in re.finditer(r"[\w']+", text):
        name = _NAME.match(text, match.start())
        if name and (not name[2] or name[1] in hidden):  # a bare name may be a `#const`
            return None
    return text.strip()
