"""`import`: a Bedrock definition or decision tables as a policy."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded, printable
from asp_policy._base.files import as_path, read_file, read_input, refuse_existing, same_file, write_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget, budget_for
from asp_policy._base.results import FORMAT, Record
from asp_policy._bedrock.conversion import Importer
from asp_policy._bedrock.definition import NotCarried, read_definition, rule_names
from asp_policy._decisions.conversion import converted
from asp_policy._decisions.dmn import read_dmn
from asp_policy._decisions.sheets import read_tables
from asp_policy._english.text import counted
from asp_policy._model.loading import parse_model
from asp_policy._policy import Policy, policy_of
from asp_policy._rows.workbook import OLD_WORKBOOK, split_sheet

__all__ = ["ImportResult", "import_bedrock", "import_decisions"]

_PARTIAL = "pass --partial (`partial=True`) to import the rest, and accept that verdicts may differ"


@dataclass(frozen=True, slots=True)
class ImportResult(Record):
    """An imported policy. `warnings` names each way in which its verdicts may not be the source's."""

    policy: Policy = field(compare=False)
    text: str = field(repr=False)
    output: str | None
    inputs: Mapping[str, str]  # by the source's name
    members: Mapping[str, Mapping[str, str]]  # by the type's name, then by its value
    rules: tuple[str, ...]
    omitted: tuple[Mapping[str, str], ...]  # each with `kind`, `name` and `reason`
    warnings: tuple[Diagnostic, ...]
    outputs: Mapping[str, str]  # by the source's name

    _keys = ("output", "inputs", "outputs", "members", "rules", "omitted", "warnings")

    def to_dict(self) -> dict[str, Any]:
        policy = {"name": self.policy.name, "digest": self.policy.digest}
        return {"format": FORMAT, "policy": policy, **Record.to_dict(self)}

    def __str__(self) -> str:
        outputs = f", {counted(len(self.outputs), 'output')}" if self.outputs else ""
        counts = f"{counted(len(self.inputs), 'input')}{outputs} and {counted(len(self.rules), 'rule')}"
        lines = [f"imported {counts}" + (f" into {self.output}" if self.output else "")]
        names = [*self.inputs.items(), *self.outputs.items()]
        lines += [f"  {old} is now {new}" for old, new in names if old != new]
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
        return _from_bedrock(as_path(path, "the definition"), target, partial, budget)


@guarded
def import_decisions(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    partial: bool = False,
    hit_policy: str | None = None,
    results: Sequence[str] = (),
    timeout: float | None = None,
    memory_mb: int | None = None,
) -> ImportResult:
    """Reads a DMN model, or decision tables in `.xlsx` or CSV, as a policy, and writes any `output`.

    Whatever has no equivalent is an error, unless `partial` lets its decision be left out. `hit_policy` and
    `results`, the names of the output columns, are for a spreadsheet that does not state them.
    """
    with budget_for(timeout, memory_mb) as budget:
        target = None if output is None else as_path(output, "the output")
        results = [results] if isinstance(results, str) else results
        return _from_decisions(as_path(path, "the model"), target, partial, hit_policy, results, budget)


def run_import(
    path: str,
    output: str | None,
    partial: bool,
    hit_policy: str | None,
    results: Sequence[str],
    budget: Budget,
) -> ImportResult:
    if split_sheet(path)[0].lower().endswith((".dmn", ".xml", ".xlsx", ".xlsm", ".xls", ".csv", ".tsv")):
        return _from_decisions(path, output, partial, hit_policy, results, budget)
    if hit_policy or results:
        raise _only_for_spreadsheets()
    return _from_bedrock(path, output, partial, budget)


def _only_for_spreadsheets() -> PolicyError:
    return error("usage", "a hit policy and result columns can be given only for a table in .xlsx or .csv")


def _policy_name(path: str, output: str | None) -> str:
    """Checks the output, too."""
    if output is not None and not output.lower().endswith(".lp"):
        raise error("usage", f"the output must be a `.lp` file, not `{output}`")
    if same_file(path, output):
        raise error("usage", f"`{output}` is the definition itself", advice="name a new file")
    return rule_names([os.path.splitext(os.path.basename(output or path))[0]])[0]


def _from_decisions(
    path: str,
    output: str | None,
    partial: bool,
    hit_policy: str | None,
    results: Sequence[str],
    budget: Budget,
) -> ImportResult:
    path, sheet = split_sheet(path)
    name = _policy_name(path, output)
    data, file = read_input(path, MAX_POLICY_BYTES, budget)
    if data.startswith(OLD_WORKBOOK):
        message = f"`{file}` is an old Excel workbook, or one with a password"
        raise error("file", message, advice="save it as .xlsx, without a password")
    if not file.lower().endswith((".dmn", ".xml")):
        definitions = read_tables(data, file, sheet, hit_policy, results, budget)
    elif hit_policy or results:
        raise _only_for_spreadsheets()
    else:
        definitions = read_dmn(data, file)
    conversion = converted(definitions, budget)
    problems = [refusal.diagnostic() for refusal in conversion.refusals]
    has_rest = conversion.outputs and not conversion.refuses_inputs
    if problems and not (partial and has_rest):
        advice = "pass --partial (`partial=True`) to import the other decisions" if has_rest else None
        raise PolicyError(*problems, Diagnostic("partial", "nothing was imported", None, advice))
    text = conversion.text(name, os.path.basename(file))
    policy = policy_of(parse_model(text, budget), budget)
    if output is not None:
        _write(output, text, budget)
    omitted = conversion.omitted.items()
    return ImportResult(
        policy,
        text,
        output,
        MappingProxyType({".".join(keys): one.name for keys, one in conversion.inputs.items()}),
        MappingProxyType({}),
        tuple(conversion.rule_names),
        tuple(MappingProxyType({"kind": "decision", "name": one, "reason": why}) for one, why in omitted),
        (*(replace(problem, severity="warning") for problem in problems), *conversion.definitions.warnings),
        MappingProxyType(conversion.outputs),
    )


def _from_bedrock(path: str, output: str | None, partial: bool, budget: Budget) -> ImportResult:
    name = _policy_name(path, output)
    conversion = Importer(read_definition(path, budget), budget)
    if conversion.omitted and not partial:
        problems = [Diagnostic("not-imported", str(one), None, one.advice) for one in conversion.omitted]
        raise PolicyError(*problems, Diagnostic("partial", "nothing was imported", None, _PARTIAL))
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
        MappingProxyType({}),
    )


def _write(output: str, text: str, budget: Budget) -> None:
    with suppress(PolicyError):  # what cannot be read is not the same
        if os.path.isfile(output) and read_file(output, MAX_POLICY_BYTES, budget) == text:
            return
    refuse_existing(output)
    write_file(output, text)
