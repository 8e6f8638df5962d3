"""Gives the `helper` annotations their meaning: a sentence for a predicate, with a gap for each argument."""

from __future__ import annotations

import re
from collections.abc import Iterable

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._model.model import Helper
from asp_policy._model.statements import Unchecked, arguments
from asp_policy._syntax.annotations import Annotation
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.tree import Signature

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def declare_helpers(
    annotations: Iterable[Annotation], program: Unchecked, problems: Problems
) -> dict[Signature, Helper]:
    helpers: dict[Signature, Helper] = {}
    worded: dict[tuple[str, ...], Helper] = {}
    for annotation in annotations:
        problems.budget.check()
        try:
            helper = _helper(annotation)
            _check_predicate(helper, program, problems)
        except PolicyError as problem:
            problems.add(*problem.diagnostics)
            continue
        if (first := helpers.setdefault(helper.signature, helper)) is not helper:
            advice = f"the first is at {first.span.file}:{first.span.line}; remove one"
            problems.error("duplicate", f"`{helper.name}` has two sentences", helper.span, advice)
        elif (first := worded.setdefault(helper.words, helper)) is not helper:
            message = f"`{helper.name}` has the same sentence as `{first.name}`"
            advice = "reword one, so that a reader can tell them apart"
            problems.error("duplicate", message, helper.span, advice)
    return helpers


def _helper(annotation: Annotation) -> Helper:
    assert annotation.type is not None
    name, span = str(annotation.name), annotation.span()
    parameters: list[str] = []
    for token, type_ in annotation.type.arguments or ():
        if type_ or token.type != "WORD" or token in parameters:
            advice = f"give each argument a name of its own, and no type: `{name}(kind, fee)`"
            message = f"`{short(token)}` cannot name this argument"
            raise error("helper", message, annotation.span(token), advice)
        parameters.append(str(token))
    # The sentence stands inside others, so it loses its full stop.
    pieces = _PLACEHOLDER.split(" ".join((annotation.text or "").split()).removesuffix("."))
    words, gaps = pieces[::2], pieces[1::2]
    for at, gap in enumerate(gaps):
        if gap not in parameters:
            known = ", ".join(f"`{{{parameter}}}`" for parameter in parameters)
            advice = nearest(gap, parameters) or (
                f"the placeholders are {known}" if known else f"name the arguments, as in `{name}(kind, fee)`"
            )
            raise error("helper", f"`{{{short(gap)}}}` is not an argument of `{name}`", span, advice)
        if gap in gaps[:at]:
            message = f"the sentence of `{name}` has `{{{gap}}}` twice"
            raise error("helper", message, span, "reword it, so that each argument stands once")
    if left_out := [parameter for parameter in parameters if parameter not in gaps]:
        message = f"the sentence of `{name}` leaves out `{left_out[0]}`, and would hide conditions on it"
        raise error("helper", message, span, f"put `{{{left_out[0]}}}` in the sentence")
    if not "".join(words).strip():
        raise error("helper", f"the sentence of `{name}` has no words", span, "say what it means to hold")
    return Helper(name, tuple(parameters), tuple(words), tuple(map(parameters.index, gaps)), span)


def _check_predicate(helper: Helper, program: Unchecked, problems: Problems) -> None:
    name, arity = helper.signature
    if name.removeprefix("-") in program.inputs or name in program.outputs:
        role = "output" if name in program.outputs else "input"
        advice = f"remove this line; the text of an {role} goes on its own `%@ {role}` line"
        raise error("helper", f"`{name.removeprefix('-')}` is an {role}, not a helper", helper.span, advice)
    if helper.signature in program.derived or helper.signature in program.defined:
        return
    if problems.is_doubtful(name):
        return
    known = sorted({*program.derived, *program.defined})
    if arities := [count for other, count in known if other == name]:
        message = f"no rule derives `{name}` with {arguments(arity)}"
        advice = f"it is derived with {' or '.join(map(arguments, arities[:3]))}; give each a name"
        raise error("arity", message, helper.span, advice)
    closest = nearest(name, (other for other, _ in known if other not in program.outputs))
    raise error("underived", f"no rule derives `{name}`", helper.span, closest or "remove this line")
