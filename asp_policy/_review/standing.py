"""Where each question stands. That is worked out from the policy as it is, and never stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from asp_policy._analysis.cases.files import FORMAT, Case, parse_cases
from asp_policy._analysis.cases.results import CaseResult
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.errors import LimitError, PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Engine
from asp_policy._model.fact_text import parse_setting
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model
from asp_policy._model.records import to_yaml
from asp_policy._model.values import describe_type, write_value
from asp_policy._review.records import ACCEPT, OWNER_CASE, REJECT, Question, option_for
from asp_policy._review.rulings import has_ruling

Standing = Literal["settled", "open", "unapplied", "rejected", "contradicted", "outdated"]

_CAUSES = {
    "open": "is open",
    "unapplied": "has an answer that `asppolicy amend` has not applied",
    "rejected": "is answered `reject`; edit the policy or run `translate` again, then have the owner accept",
    "contradicted": "has an answer that the policy contradicts; edit the rule, or run `translate` again",
    "outdated": "no longer fits the policy's inputs and outputs; delete it from the file of questions",
}


def standing_of(question: Question, engine: Engine, budget: Budget) -> Standing:
    model = engine.model
    if not fits(question, model, budget):
        return "outdated"
    if question.answer is None:
        return "open"
    if question.form == "consent":
        return "settled" if question.answer == ACCEPT else "rejected" if question.answer == REJECT else "open"
    if question.form == "ruling":
        applied = question.input is None or has_ruling(model.inputs[question.input].context, question.answer)
        return "settled" if applied else "unapplied"
    try:
        text = to_yaml({"format": FORMAT, "cases": [owner_case(question, model, budget)]}, inline=False)
        (case,) = parse_cases(text, "the answer", model, budget)
    except LimitError:
        raise
    except PolicyError:
        return "open"
    return "settled" if run_case(engine, case, budget) else "contradicted"


def fits(question: Question, model: Model, budget: Budget) -> bool:
    if question.form != "value":
        return question.form == "consent" or question.input is None or question.input in model.inputs
    try:
        FactReader(model).read(question.facts, budget)
    except LimitError:
        raise
    except PolicyError:
        return False
    return question.output in model.outputs


def obstacles(
    questions: Iterable[Question], cases: Iterable[Case], engine: Engine, budget: Budget
) -> Iterator[tuple[str, str]]:
    """What bars a sign-off, each with its standing, which for a case is `failed`."""
    told = set()
    for question in questions:
        if (standing := standing_of(question, engine, budget)) != "settled":
            told.add(OWNER_CASE + question.id)
            rules = "".join(f", on rule `{name}`," for name in question.rules[:1])
            yield standing, f"question `{question.id}`{rules} {_CAUSES[standing]}"
    for case in cases:
        if case.confirmed and case.name not in told and not run_case(engine, case, budget):
            yield "failed", f"the case `{case.name}` ({case.span.file}:{case.span.line}) fails"


def run_case(engine: Engine, case: Case, budget: Budget) -> CaseResult:
    """Each case gets the budget's limits afresh. One that they leave undecided neither passes nor fails."""
    with Budget(budget.seconds, budget.memory_mb) as own:
        result = CaseRun(engine, case, own).run(FactReader(engine.model), explain=False)
    budget.deadline = max(budget.deadline, own.deadline)
    if result.outcome == "undecided":
        raise limit_reached(
            f"the case `{case.name}` is undecided: {result.explanation or 'a limit was reached'}"
        )
    return result


def owner_case(question: Question, model: Model, budget: Budget) -> dict[str, Any]:
    """An answered question, as a case file has it."""
    return {
        "name": OWNER_CASE + question.id,
        "note": " ".join(f"{question.text} The owner's answer: {question.answer}".split()),
        "facts": question.facts,
        "outputs": {question.output: answered_value(question, model, budget)},
    }


def answered_value(question: Question, model: Model, budget: Budget) -> Any:
    answer, name = str(question.answer), str(question.output)
    declared = model.outputs[name].type
    options = [
        *question.options,
        *[option_for(None)] * (declared.kind not in ("bool", "set", "table", "atoms")),
    ]
    for option in options:
        if option.label == answer or (declared.kind != "string" and option.label.lower() == answer.lower()):
            return option.value
    labels = [option.label for option in question.options]
    advice = nearest(answer, labels) or (f"the options are {', '.join(labels)}" if labels else None)
    message = f"`{shorten(answer)}` does not answer `{question.id}`: `{name}` is {describe_type(declared)}"
    if declared.kind == "atoms":
        raise error("bad-answer", message, advice=advice)
    as_input = replace(model, inputs={name: model.outputs[name]})
    try:
        value = FactReader(as_input).read(dict([parse_setting(f"{name}={answer}", as_input)]), budget)[name]
    except LimitError:
        raise
    except (PolicyError, KeyError):
        raise error("bad-answer", message, advice=advice) from None
    return write_value(declared, value)
