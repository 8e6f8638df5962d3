"""What `lint` returns, and how it reads."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from typing import Any, Literal

from asp_policy._analysis.prose import case_lines, counted
from asp_policy._base.errors import Span
from asp_policy._base.results import FORMAT
from asp_policy._english.text import joined, listed, section, sentence
from asp_policy._model.model import Model

Severity = Literal["error", "warning", "info"]
UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    message: str
    line: int
    name: str | None = None  # of the rule, input, column or output
    example: dict[str, Any] | None = None  # a complete case
    file: str | None = None  # if it is not the policy's main file

    @classmethod
    def at(
        cls,
        model: Model,
        span: Span | None,
        code: str,
        severity: Severity,
        message: str,
        name: str | None = None,
        example: dict[str, Any] | None = None,
    ) -> Finding:
        file = None
        if span and span.file != model.file:
            file = os.path.relpath(span.file, os.path.dirname(model.file) or ".").replace(os.sep, "/")
        return cls(code, severity, message, span.line if span else 1, name, example, file)


@dataclass(frozen=True, slots=True)
class LintResult:
    """The answer to `Policy.lint`. It is no verdict, so it is never true: read `status` and `findings`."""

    policy: dict[str, str | None]
    findings: tuple[Finding, ...] = ()

    @property
    def status(self) -> Literal["clean", "problems", "undecided"]:
        if any(finding.severity != "info" for finding in self.findings):
            return "problems"
        return "undecided" if any(finding.code == UNCHECKED for finding in self.findings) else "clean"

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        parts = []
        unfinished: dict[str, list[str]] = {}
        for item in self.findings:
            place = f"{item.file}:{item.line}" if item.file else f"line {item.line}"
            if item.code == UNCHECKED:
                question, _, reason = item.message.partition(": ")
                unfinished.setdefault(reason, []).append(f"{question} [{UNCHECKED}, {place}]")
                continue
            example = section("For example", case_lines(item.example or {}))
            parts.append(
                [f"{item.severity}: {item.message} [{item.code}, {place}]", *(f"  {x}" for x in example)]
            )
        parts += [section(sentence(reason)[:-1], listed(lines)) for reason, lines in unfinished.items()]
        kinds = [UNCHECKED if item.code == UNCHECKED else item.severity for item in self.findings]
        nouns = {"error": "error", "warning": "warning", "info": "note", UNCHECKED: "unfinished check"}
        counts = [counted(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds]
        return joined([*parts, [f"{self.status}: {', '.join(counts) or 'nothing was found'}."]])

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "findings": [asdict(finding) for finding in self.findings],
            "policy": dict(self.policy),
            "format": FORMAT,
        }
