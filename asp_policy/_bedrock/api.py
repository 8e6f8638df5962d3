"""`import_bedrock`, and its result."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded, printable
from asp_policy._base.files import as_path, read_file, refuse_existing, same_file, write_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget, budget_for
from asp_policy._base.results import FORMAT, Record
from asp_policy._bedrock.conversion import Importer
from asp_policy._bedrock.definition import NotCarried, read_definition, rule_names
from asp_policy._english.text import counted
from asp_policy._model.loading import parse_model
from asp_policy._policy import Policy, policy_of

__all__ = ["ImportResult", "import_bedrock"]

_PARTIAL = "pass --partial (`partial=True`) to import the rest, and accept that verdicts may differ"


@dataclass(frozen=True, slots=True)
class ImportResult(Record):
    """An imported policy. `warnings` names each way in which its verdicts may not be the definition's."""

    policy: Policy = field(compare=False)
    text: str = field(repr=False)
    output: str | None
    inputs: Mapping[str, str]  # by the variable's name
    members: Mapping[str, Mapping[str, str]]  # by the type's name, then by its value
    rules: tuple[str, ...]
    omitted: tuple[Mapping[str, str], ...]  # each with `kind`, `name` and `reason`
    warnings: tuple[Diagnostic, ...]

    _keys = ("output", "inputs", "members", "rules", "omitted", "warnings")

    def to_dict(self) -> dict[str, Any]:
        policy = {"name": self.policy.name, "digest": self.policy.digest}
        return {"format": FORMAT, "policy": policy, **Record.to_dict(self)}

    def __str__(self) -> str:
        counts = f"{counted(len(self.inputs), 'input')} and {counted(len(self.rules), 'rule')}"
        lines = [f"imported {counts}" + (f" into {self.output}" if self.output else "")]
        lines += [f"  {old} is now {new}" for old, new in self.inputs.items() if old != new]
        for kind, values in self.members.items():
            lines += [f"  {old} of {kind} is now {new}" for old, new in values.items() if old.lower() != new]
        return "\n".join([*map(printable, lines), *map(str, self.warnings)])


@guarded
def import_bedrock(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    partial: bool = False,
    timeout: float | None = None,
    memory_mb: int | None = None,
) -> ImportResult:
    """Reads a Bedrock Automated Reasoning definition as a policy, and writes it to `output` if that is given.

    Whatever has no equivalent is an error, unless `partial` lets it be left out.
    """
    with budget_for(timeout, memory_mb) as budget:
        target = None if output is None else as_path(output, "the output")
        return run_import(as_path(path, "the definition"), target, partial, budget)


def run_import(path: str, output: str | None, partial: bool, budget: Budget) -> ImportResult:
    if output is not None and not output.lower().endswith(".lp"):
        raise error("usage", f"the output must be a `.lp` file, not `{output}`")
    if same_file(path, output):
        raise error("usage", f"`{output}` is the definition itself", advice="name a new file")
    conversion = Importer(read_definition(path, budget), budget)
    if conversion.omitted and not partial:
        problems = [Diagnostic("not-imported", str(one), None, one.advice) for one in conversion.omitted]
        raise PolicyError(*problems, Diagnostic("partial", "nothing was imported", None, _PARTIAL))
    [name] = rule_names([os.path.splitext(os.path.basename(output or path))[0]])
    try:
        text = conversion.text(name, os.path.basename(path))
    except NotCarried as failure:
        raise error("too-large", f"cannot import `{path}`: {failure.reason}") from None
    policy = policy_of(parse_model(text, budget), budget)
    if output is not None:
        _write(output, text, budget)
    vocabulary = conversion.vocabulary
    return ImportResult(
        policy,
        text,
        output,
        MappingProxyType({original: one.name for original, one in vocabulary.inputs.items()}),
        MappingProxyType({kind: MappingProxyType(values) for kind, values in vocabulary.members.items()}),
        tuple(rule for rule in conversion.rules if rule in conversion.carried),
        tuple(
            MappingProxyType({"kind": o.kind, "name": o.name, "reason": o.reason}) for o in conversion.omitted
        ),
        tuple(conversion.warnings()),
    )


def _write(output: str, text: str, budget: Budget) -> None:
    with suppress(PolicyError):  # what cannot be read is not the same
        if os.path.isfile(output) and read_file(output, MAX_POLICY_BYTES, budget) == text:
            return
    refuse_existing(output)
    write_file(output, text)
