"""Writes a picture as a Mermaid flowchart."""

from __future__ import annotations

import re

from asp_policy._drawing.picture import INK, LOOKS, MARK, Picture

# Mermaid reads HTML, Markdown, formulas, icons, directives and some statements inside a label, so a
# character stays as it is only where it can mean none of those.
_MEANINGFUL = re.compile(
    r"[^\w ,()?'/.…-]|(?<![^\W_])_|_(?![^\W_])|\.(?=\S)|(?<=\d)[.)](?= )|^\.|(?<!\w)-|(?<=direction) "
)
# Some versions act on these even as entities: a formula, a newline, an icon and their own placeholders.
# A space of no width breaks each up.
_READ_TWICE = re.compile(r"\$(?=\$)|\\(?=n)|:(?=fa-)|\ufb02(?=°)|¶(?=ß)")
_LINES = {"flow": "-->", "unless": "-.->", "part": "-.->"}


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
