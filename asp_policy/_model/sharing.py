"""Refuses a helper that two files derive without saying so: each would silently change the other's rules."""

from __future__ import annotations

from collections.abc import Container

from asp_policy._base.errors import Diagnostic, Fix, Span
from asp_policy._model.statements import Unchecked
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import Source
from asp_policy._syntax.tree import Signature


def check_sharing(program: Unchecked, shared: Container[Signature], main: Source, problems: Problems) -> None:
    if not program.annotated or len(problems.files) < 2:
        return
    for (name, arity), entries in program.derived.items():
        problems.budget.check()
        bare = name.removeprefix("-")
        if (name, arity) in shared or bare in program.outputs or bare in program.inputs:
            continue
        first, *others = (entry.statement.span for entry in entries)
        if second := next((span for span in others if span.file != first.file), None):
            line = f"%@ shared {name}/{arity}"
            message = (
                f"`{name}/{arity}` is derived in two files: "
                f"at {first.file}:{first.line} and at {second.file}:{second.line}"
            )
            advice = f"if they are two helpers, rename one; if they are one, add `{line}`"
            problems.add(Diagnostic("shared", message, second, advice, fix=_appending(line, main)))


def _appending(line: str, main: Source) -> Fix:
    """At the very end, so that no rule's line moves."""
    text = main.text
    last = text.rpartition("\n")[2]
    end = Span(main.file, text.count("\n") + 1, len(last) + 1, 0, last)
    return Fix(((end, f"\n{line}" if last else f"{line}\n"),), is_safe=True)
