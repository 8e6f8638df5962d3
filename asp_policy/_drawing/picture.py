"""A drawing as boxes and arrows, and its text in DOT and Mermaid.

Users' text is escaped, so that nothing in a label is invisible or can steer a display.
"""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias
from unicodedata import east_asian_width

from asp_policy._base.errors import printable

# Controls but for tab and newline, what reorders or breaks a line, and what is no character.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_COLUMNS = 34

BoxKind: TypeAlias = Literal["input", "data", "derived", "step", "rule", "assume", "constraint", "output"]
# `flow` leads on, `unless` leads on where its source fails, and `part` feeds an expression.
ArrowKind: TypeAlias = Literal["flow", "unless", "part"]

_WIDEST_NAME = 60
_MOST_LINES = 6
INK, FAINT, MARK = "#1f2933", "#5f6b77", "#0b6bcb"
_ARROW_COLOURS: dict[ArrowKind, str] = {"flow": "#52606d", "unless": "#b3403a", "part": "#8d99a6"}

_STYLES = {"flow": "solid", "unless": "dashed", "part": "dotted"}

# Mermaid reads HTML, Markdown, formulas, icons, directives and some statements inside a label, so a
# character stays as it is only where it can mean none of those.
_MEANINGFUL = re.compile(
    r"[^\w ,()?'/.…-]|(?<![^\W_])_|_(?![^\W_])|\.(?=\S)|(?<=\d)[.)](?= )|^\.|(?<!\w)-|(?<=direction) "
)
# Some versions act on these even as entities: a formula, a newline, an icon and their own placeholders.
# A space of no width breaks each up.
_READ_TWICE = re.compile(r"\$(?=\$)|\\(?=n)|:(?=fa-)|\ufb02(?=°)|¶(?=ß)")
_LINES = {"flow": "-->", "unless": "-.->", "part": "-.->"}


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: printable(found[0]), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def wrapped(text: str, most_lines: int) -> list[str]:
    """The lines of a label. What does not fit becomes an ellipsis."""
    plain = one_line(text[: 4 * _COLUMNS * most_lines])
    wide = sum(map(is_wide, plain))
    columns = _COLUMNS * len(plain) // (len(plain) + wide) if plain else _COLUMNS
    lines = textwrap.wrap(plain, columns, break_on_hyphens=False)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [lines[most_lines - 1] + " …"]
    return lines


def is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"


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


def to_dot(picture: Picture) -> str:
    title = _quoted([one_line(picture.title[:200])])
    lines = [
        "digraph policy {",
        f"graph [rankdir=LR, labelloc=t, fontname=Helvetica, label={title}];",
        f'node [shape=box, fontname=Helvetica, fontsize=11, fontcolor="{INK}"];',
        "edge [fontname=Helvetica, fontsize=10];",
    ]
    for index, box in enumerate(picture.boxes):
        look = LOOKS[box.kind]
        style = "filled" + ",rounded" * look.round + ",dashed" * look.dashed
        stroke = f'color="{MARK}", penwidth=3' if box.marked else f'color="{look.stroke}"'
        label = _quoted([box.heading, *box.lines, *box.footing])
        lines.append(f'n{index} [label={label}, style="{style}", fillcolor="{look.fill}", {stroke}];')
    for arrow in picture.arrows:
        parts = [f"style={_STYLES[arrow.kind]}", f'color="{arrow.colour}"']
        parts += [f'label="{arrow.label}"'] * bool(arrow.label) + ["penwidth=3"] * arrow.marked
        lines.append(f"n{arrow.source} -> n{arrow.target} [{', '.join(parts)}];")
    return "\n  ".join(lines) + "\n}\n"


def _quoted(lines: list[str]) -> str:
    """Graphviz reads entities and escapes such as `\\N` in a label."""
    escaped = (line.replace("&", "&amp;").replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def to_mermaid(picture: Picture) -> str:
    lines = ["flowchart LR"]
    for index, box in enumerate(picture.boxes):
        texts = [" ".join(lines) for lines in (*box.paragraphs, box.footing) if lines]  # Mermaid wraps them
        label = "<br/>".join([f"<b>{_escaped(box.heading)}</b>", *map(_escaped, texts)])
        opening, closing = "()" if LOOKS[box.kind].round else "[]"
        lines.append(f'n{index}{opening}"{label}"{closing}')
    styles: dict[str, list[str]] = {}
    for index, arrow in enumerate(picture.arrows):
        label = f"|{arrow.label}|" if arrow.label else ""
        lines.append(f"n{arrow.source} {_LINES[arrow.kind]}{label} n{arrow.target}")
        if arrow.marked or arrow.kind != "flow":
            width = 3 if arrow.marked else 1
            styles.setdefault(f"stroke:{arrow.colour},stroke-width:{width}px", []).append(str(index))
    lines += [f"linkStyle {','.join(arrows)} {style}" for style, arrows in styles.items()]
    for kind, look in LOOKS.items():
        if members := [f"n{index}" for index, box in enumerate(picture.boxes) if box.kind == kind]:
            dashes = ",stroke-dasharray:5 3" * look.dashed
            lines.append(f"classDef {kind} fill:{look.fill},stroke:{look.stroke},color:{INK}{dashes}")
            lines.append(f"class {','.join(members)} {kind}")
    if marked := [f"n{index}" for index, box in enumerate(picture.boxes) if box.marked]:
        lines += [f"classDef marked stroke:{MARK},stroke-width:3px", f"class {','.join(marked)} marked"]
    return "\n  ".join(lines) + "\n"


def _escaped(text: str) -> str:
    apart = _READ_TWICE.sub("\\g<0>\u200b", text)
    return _MEANINGFUL.sub(lambda found: f"#{ord(found[0])};", apart)
