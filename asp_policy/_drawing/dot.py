"""Writes a picture in Graphviz's DOT."""

from __future__ import annotations

from asp_policy._drawing.picture import INK, LOOKS, MARK, Picture
from asp_policy._drawing.text import one_line

_STYLES = {"flow": "solid", "unless": "dashed", "part": "dotted"}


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
