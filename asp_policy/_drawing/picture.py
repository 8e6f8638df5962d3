"""A drawing before it has a format: boxes, and arrows between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from asp_policy._drawing.text import one_line, wrapped

BoxKind: TypeAlias = Literal["input", "data", "derived", "step", "rule", "assume", "constraint", "output"]
# `flow` leads on, `unless` leads on where its source fails, and `part` feeds an expression.
ArrowKind: TypeAlias = Literal["flow", "unless", "part"]

_WIDEST_NAME = 60
_MOST_LINES = 6
INK, FAINT, MARK = "#1f2933", "#5f6b77", "#0b6bcb"


class Look(NamedTuple):
    fill: str
    stroke: str
    round: bool = False
    dashed: bool = False


LOOKS: dict[BoxKind, Look] = {
    "input": Look("#eef4fb", "#5b7fa6", round=True),
    "data": Look("#f4f4f2", "#8a8a80", round=True),
    "derived": Look("#f3effa", "#7d68a8", round=True),
    "step": Look("#fff8e5", "#a67c1b"),
    "rule": Look("#ffffff", "#52606d"),
    "assume": Look("#ffffff", "#52606d", dashed=True),
    "constraint": Look("#fdeeee", "#b3403a"),
    "output": Look("#e7f6ec", "#2f7d4a", round=True),
}
_ARROW_COLOURS: dict[ArrowKind, str] = {"flow": "#52606d", "unless": "#b3403a", "part": "#8d99a6"}


@dataclass(frozen=True, slots=True)
class Box:
    kind: BoxKind
    name: str
    texts: tuple[str, ...] = ()
    status: str | None = None  # what a trace says of it
    marked: bool = False

    @property
    def heading(self) -> str:
        name = one_line(self.name)
        return name if len(name) <= _WIDEST_NAME else name[: _WIDEST_NAME - 1] + "…"

    @property
    def paragraphs(self) -> list[list[str]]:
        return [wrapped(text, _MOST_LINES) for text in self.texts]

    @property
    def lines(self) -> list[str]:
        return [line for paragraph in self.paragraphs for line in paragraph]

    @property
    def footing(self) -> list[str]:
        return wrapped(self.status or "", 2)

    @property
    def tooltip(self) -> str:
        return "\n".join(map(one_line, filter(None, [self.name, *self.texts, self.status])))


class Arrow(NamedTuple):
    source: int  # an index into the boxes
    target: int
    kind: ArrowKind = "flow"
    label: str = ""  # one of our own words
    marked: bool = False

    @property
    def colour(self) -> str:
        return MARK if self.marked else _ARROW_COLOURS[self.kind]


@dataclass
class Picture:
    title: str
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)

    def add(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1


def texts(*candidates: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for text in candidates if text and not text.isspace()))
