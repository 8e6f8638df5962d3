"""Puts the review page together."""

from __future__ import annotations

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from asp_policy._base.errors import LimitError, PolicyError, error, printable
from asp_policy._base.files import same_file, write_file
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._drawing.api import drawn
from asp_policy._english.condensed import Grid, condensed
from asp_policy._english.text import type_words
from asp_policy._english.words import Line, runs, spaced
from asp_policy._model.model import Model, identity
from asp_policy._policy import Policy, engine_of
from asp_policy._review.page.changes import change_cards
from asp_policy._review.page.contents import question_cards, rule_cards, steps_of, usage_of
from asp_policy._review.page.sources import sources_of
from asp_policy._review.page.worked import worked_cases
from asp_policy._review.questions import StoredReview, is_on_disk
from asp_policy._review.signing import document_of
from asp_policy._signoff import Signoff, read_signoff, why_void
from asp_policy._web.assets import asset, bundle
from asp_policy._web.declarations import described

_WIDEST_FITTED = 1500  # pixels; a wider graph cannot be read once it is shrunk to fit


@dataclass(frozen=True, slots=True)
class ReviewPage(Result):
    """The HTML, and the summary that the `review` command prints."""

    html: str
    policy: dict[str, str | None]
    output: str | None
    counts: dict[str, int]
    warnings: tuple[str, ...]
    signed_by: str | None

    _keys = ("policy", "output", "counts", "warnings", "signed_by")

    def __str__(self) -> str:
        lines = [f"wrote {self.output}"]
        lines += [f"  {key.replace('_', ' ')}: {n}" for key, n in self.counts.items() if n or key == "rules"]
        lines.append(f"  signed off by {self.signed_by}" if self.signed_by else "  not signed off")
        return "\n".join(map(printable, [*lines, *(f"warning: {warning}" for warning in self.warnings)]))


def write_page(
    policy: Policy, output: str | None, document: str | None, budget: Budget, *, is_served: bool = False
) -> ReviewPage:
    """A page that is served sends its answers back, and can try a case."""
    engine, model = engine_of(policy), engine_of(policy).model
    stored = StoredReview.read(model, budget)
    source = document_of(stored, document)
    if output is not None:
        _check_target(output, source)
    sources = sources_of(stored, source, budget, is_named=document is not None)
    parts, usage = condensed(engine.program, budget), usage_of(model, budget)
    steps = steps_of(engine.program, usage, budget)
    rules = rule_cards(stored, sources, parts, usage, steps)
    signoff, void = _signoff(model)
    # What follows may run out of time. The page then says so, and is still written.
    graph = _graph(policy, budget)
    questions = question_cards(stored, sources, rules, engine, budget)
    worked = worked_cases(engine, budget)
    unsettled = [card.question.kind for card in questions if card.standing != "settled"]
    signed_by = signoff.by if signoff and not void else None
    counts = {
        "rules": len(rules),
        "unsettled_questions": len(unsettled) - unsettled.count("assumption"),
        "unconfirmed_assumptions": 0 if signed_by else unsettled.count("assumption"),
        "uncovered_sentences": len(sources.uncovered),
        "cases": len(worked.rows),
        "failing_cases": worked.failing,
    }
    warnings = (
        *sources.warnings,
        *[f"The case file cannot be read: {worked.problem}."] * bool(worked.problem),
    )
    style, script = _assets("served" if is_served else "mailed")
    html = (
        _environment()
        .get_template("page.html")
        .render(
            model=model,
            file=os.path.basename(model.file) if is_on_disk(model) else None,
            provenance=stored.provenance,
            sources=sources,
            rules=rules,
            background=parts.get(None, []),
            steps=steps,
            changes=change_cards(stored, budget),
            declarations=_declarations(model) if is_served else None,
            usage=usage,
            questions=questions,
            graph=graph,
            is_graph_wide=_width_of(graph) > _WIDEST_FITTED,
            worked=worked,
            counts=counts,
            warnings=warnings,
            signoff=signoff,
            void=void,
            style=Markup(style),
            script=Markup(script),
            style_hash=_hash(style),
            script_hash=_hash(script),
        )
    )
    if output is not None:
        write_file(output, html)
    return ReviewPage(html, identity(model), output, counts, warnings, signed_by)


def _check_target(output: str, document: str | None) -> None:
    """A slip must not replace the policy, or a document that is itself HTML."""
    if not output.lower().endswith((".html", ".htm")):
        raise error("usage", f"the page cannot be called `{output}`", advice="end its name with `.html`")
    if same_file(output, document):
        raise error("usage", f"the page would replace the document `{output}`", advice="give it another name")


def _signoff(model: Model) -> tuple[Signoff | None, str | None]:
    try:
        signoff = read_signoff(model.file) if is_on_disk(model) else None
    except PolicyError:
        return None, "its file cannot be read"
    cause = signoff and why_void(signoff, model)
    return signoff, cause.replace("`", "") if cause else None


def _graph(policy: Policy, budget: Budget) -> Markup | None:
    try:
        with Budget(min(budget.remaining(), budget.seconds / 3), budget.memory_mb) as own:
            svg = drawn(policy, "svg", None, own)
    except LimitError:
        return None
    return Markup(svg.replace(' xmlns="http://www.w3.org/2000/svg"', "", 1))


def _width_of(svg: str | None) -> int:
    found = re.search(r' width="(\d+)', svg or "")
    return int(found[1]) if found else 0


@cache
def _assets(entry: str) -> tuple[str, str]:
    return asset("_web/look.css") + asset("_review/page/page.css"), bundle(f"_review/page/scripts/{entry}.js")


def _declarations(model: Model) -> str:
    inputs, outputs = (list(map(described, some.values())) for some in (model.inputs, model.outputs))
    return json.dumps({"inputs": inputs, "outputs": outputs, "timezone": model.timezone})


def _unmarked(text: str) -> str:
    return "".join(run for _, run in runs(text))


def _in_one_line(lines: Iterable[Line]) -> str:
    return "; ".join(f"{_unmarked(line.text)} {_in_one_line(line.children)}".strip() for line in lines)


def _hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()


def _visible(item: object) -> object:
    """Characters that would hide or reorder text are spelt out."""
    if not isinstance(item, str) or isinstance(item, Markup) or item.isprintable():
        return "" if item is None else item
    return "".join(
        c if c in "\n\t\u200c\u200d" or (c.isspace() and c > "\x9f") else printable(c) for c in item
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"runs": runs, "spaced": spaced, "type_words": type_words}
    environment.filters |= {"unmarked": _unmarked, "in_one_line": _in_one_line}
    environment.tests["grid"] = lambda part: isinstance(part, Grid)
    return environment
