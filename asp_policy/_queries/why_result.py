"""What `why` returns, and how it reads: a numbered worksheet, folded to some depth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, TypeAlias

from asp_policy._base.errors import error
from asp_policy._base.results import Record, Result
from asp_policy._english.text import cells, counted, joined, listed, section, sentence, shown_value
from asp_policy._english.words import series
from asp_policy._model.typed import Typed, require_status
from asp_policy._queries.results import WHY_DEPTH, CitedRule, summary

StepKind: TypeAlias = Literal["fact", "example", "data", "derived", "chosen", "failed", "underived"]

LEFT_OUT = "not counted: "
_MOST_ALIKE = 5  # steps by one rule, under one step
_MOST_LINES = 16  # of one step's working
_MOST_FAILURES = 4


@dataclass(frozen=True, slots=True)
class WhyStep(Record):
    """One atom that holds, or one rule's failure to derive an atom."""

    atom: str
    value: Any
    rule: str | None
    uses: tuple[int, ...]  # earlier steps, counted from 0
    holds: bool
    kind: StepKind
    text: str
    working: tuple[str, ...] = ()
    made_up: tuple[str, ...] = ()  # of an `example`: the facts that were not supplied
    loops: dict[str, bool] = field(default_factory=dict)  # atoms that it reads, and that depend on it


@dataclass(frozen=True, slots=True, repr=False)
class WhyResult(Result, Typed):
    """The answer to `Policy.why`. It is no verdict, so it is never true. Rely on `value` only if `ok`."""

    name: str
    status: Literal["ok", "open", "conditional", "inconsistent", "undecided"]
    given: str | None
    policy: dict[str, str | None]
    value: Any = None
    steps: tuple[WhyStep, ...] = ()
    roots: tuple[int, ...] = ()  # the steps that are about the name itself
    rules: tuple[CitedRule, ...] = ()
    case: dict[str, Any] | None = None  # the facts that are shown, if some had to be made up
    world: tuple[str, ...] | None = None  # what is chosen, if those facts have several worlds
    reason: str | None = None
    _heading: str = ""
    _is_chosen: bool = False  # whether the name depends on a choice at all

    _keys = (
        "name",
        "value",
        "status",
        "steps",
        "roots",
        "rules",
        "case",
        "world",
        "given",
        "policy",
        "reason",
    )

    @property
    def values(self) -> Mapping[str, Any]:
        """`value` under its `name`, as Python's own type. It raises unless the status is `ok`."""
        require_status(self.status, self.reason, "ok")
        return self._settled({self.name: self.value})

    def __repr__(self) -> str:
        value = f" = {shown_value(self.value)}" if self.status == "ok" else ""
        return summary(self, self.status, [self.name + value, counted(len(self.steps), "step")])

    def text(self, depth: int | None = WHY_DEPTH) -> str:
        """The worksheet, down to so many levels of rules. With None, nothing is folded."""
        if depth is not None and (type(depth) is not int or depth < 1):
            raise error("usage", f"the depth must be a whole number from 1 up, or None, not {depth!r}")
        if not self.steps:
            return joined([[f"{self.status}: {self.name}", sentence(self.reason or "there is no worksheet")]])
        sheet = _Sheet(self, depth)
        heading = "In one possible case, " * (self.status in ("open", "undecided")) + self._heading
        return joined([[heading], *_caveats(self), *sheet.blocks(), sheet.footer()])

    def __str__(self) -> str:
        return self.text()


def _caveats(result: WhyResult) -> Iterator[list[str]]:
    names = dict.fromkeys(name for step in result.steps for name in step.made_up)
    is_chosen = result.world is not None and result._is_chosen
    if result.status != "ok":
        yield [sentence(result.reason or result.status)]
    elif names or is_chosen:
        yield ["It is the same in every possible case, though the working may differ."]
    facts = (result.case or {}) | dict(cells(result.case or {}))
    heading = "This shows one possible case. These facts were not supplied, and are made up"
    yield section(heading, listed([f"{name} = {shown_value(facts[name])}" for name in names]))
    if is_chosen:
        chosen = ", ".join(listed(list(result.world or ()))) or "nothing"
        yield [f"The policy leaves a choice, and this shows one world. Chosen in it: {chosen}."]


class _Sheet:
    """A block is an atom that holds, or all the failures to derive one. It goes by its first step."""

    def __init__(self, result: WhyResult, depth: int | None) -> None:
        self._steps, self._is_folded = result.steps, depth is not None
        self._rules = {rule.name: rule for rule in result.rules}
        self._members: dict[int, list[int]] = {}
        self._block: dict[int, int] = {}
        first: dict[tuple[str, bool], int] = {}
        for at, step in enumerate(result.steps):
            if step.rule is not None or step.kind == "underived" or at in result.roots:
                self._block[at] = first.setdefault((step.atom, step.holds), at)
                self._members.setdefault(self._block[at], []).append(at)
        self._numbers: dict[int, int] = {}
        level, levels = self._few(result.roots, 5 * _MOST_ALIKE), 0
        while level and levels != depth:
            for block in level:
                self._numbers[block] = len(self._numbers) + 1
            below = (other for block in level for other in self._few(self._telling(block), _MOST_ALIKE))
            level, levels = (
                [block for block in dict.fromkeys(below) if block not in self._numbers],
                levels + 1,
            )

    def _uses(self, block: int) -> list[int]:
        """An absence that no rule accounts for is said in full where it is read."""
        uses = (at for member in self._members[block] for at in self._steps[member].uses)
        return [at for at in uses if self._steps[at].rule is not None]

    def _telling(self, block: int) -> list[int]:
        """Folded text passes over what a total leaves out, but for the exceptions that keep it out."""
        lines = [line for member in self._members[block] for line in self._steps[member].working]
        left_out = "\n".join(line for line in lines if LEFT_OUT in line)
        told = "\n".join(line.partition(", but ")[2] if LEFT_OUT in line else line for line in lines)
        texts = ((at, self._steps[at].text) for at in self._uses(block))
        return [at for at, text in texts if not self._is_folded or text not in left_out or text in told]

    def _few(self, steps: Sequence[int], most: int) -> list[int]:
        seen: Counter[str | None] = Counter()
        blocks = []
        for block in dict.fromkeys(self._block[at] for at in steps):
            seen[self._steps[block].rule] += 1
            if seen[self._steps[block].rule] <= most or not self._is_folded:
                blocks.append(block)
        return blocks

    def blocks(self) -> Iterator[list[str]]:
        width = len(str(len(self._numbers))) + 2
        for block, number in self._numbers.items():
            lines = [line for at in self._members[block] for line in self._lines(self._steps[at])]
            used = dict.fromkeys(self._block[at] for at in self._uses(block))
            if shown := sorted(self._numbers[other] for other in used if other in self._numbers):
                more = [f"{len(used) - len(shown)} folded"] * (len(used) > len(shown))
                lines.append(f"See {series([*map(str, shown), *more])}.")
            yield [
                f"{number}.".ljust(width) + self._steps[block].text,
                *(" " * width + line for line in lines),
            ]

    def _lines(self, step: WhyStep) -> list[str]:
        if step.rule is None:
            return ["The policy states this as data." if step.holds else "No rule could derive it."]
        rule = self._rules[step.rule]
        label = rule.name + ", an assumption" * (rule.kind == "assume")
        label = label if step.holds else f"Not by {label}"
        lines = [f"{label}: {rule.text}" if rule.text else f"{label}:"]
        most = _MOST_LINES if step.holds else _MOST_FAILURES
        for (is_inner, _), run in groupby(step.working, lambda line: (line[:1] == " ", LEFT_OUT in line)):
            lines += (
                f"  {line}" for line in self._cut(list(run), _MOST_LINES if is_inner else most, is_inner)
            )
        if made_up := list(dict.fromkeys(name for at in step.uses for name in self._steps[at].made_up)):
            lines.append(f"  made up: {', '.join(listed(made_up))}")
        if step.loops:
            atoms = (atom if holds else f"not {atom}" for atom, holds in step.loops.items())
            lines.append(f"  in a loop with this: {', '.join(listed(list(atoms)))}")
        return lines

    def _cut(self, lines: list[str], most: int, is_inner: bool) -> list[str]:
        if not self._is_folded or len(lines) <= most + 1:
            return lines
        return [*lines[:most], "  " * is_inner + f"and {len(lines) - most} more"]

    def footer(self) -> list[str]:
        rules = (self._rules[step.rule] for step in self._steps if step.rule is not None)
        assumed = listed(list(dict.fromkeys(rule.name for rule in rules if rule.kind == "assume")))
        lines = [f"This rests on what the source document does not state: {', '.join(assumed)}."] * bool(
            assumed
        )
        if folded := sum(self._steps[at].rule is not None for at in self._members if at not in self._numbers):
            lines.append(
                f"Folded: {counted(folded, 'more step')}. Ask why of any name above, or raise the depth."
            )
        return lines
