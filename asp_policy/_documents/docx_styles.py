"""What a Word paragraph owes to its style and its list: heading level, hiding, and its number."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from asp_policy._documents.docx_package import Package
from asp_policy._documents.numbering import numeral, whole_number

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LEVELS = 9


def value(element: Element | None, path: str) -> str | None:
    """A property's value. A switch that is simply present is "1"."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "1")


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off")


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = {s.get("styleId"): s for part in package.parts("styles") for s in part.iter("style")}
        numbering = [element for part in package.parts("numbering") for element in part]
        self._lists = {e.get("numId"): e for e in numbering if e.tag == "num"}
        self._kinds = {e.get("abstractNumId"): e for e in numbering if e.tag == "abstractNum"}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._restarted: set[tuple[str | None, int]] = set()

    def setting(self, element: Element, path: str) -> str | None:
        """A paragraph's or a run's own property, or else its style's."""
        return next((found for e in (element, *self._chain(element)) if (found := value(e, path))), None)

    def heading(self, paragraph: Element) -> int | None:
        names = [value(style, "name") for style in self._chain(paragraph)] or [value(paragraph, "pPr/pStyle")]
        outline = whole_number(self.setting(paragraph, "pPr/outlineLvl"), -1)
        if outline >= 0:
            return outline + 1 if outline < _LEVELS else None
        for name in names:
            if found := re.fullmatch(r"title|heading ?(\d)", name or "", re.I):
                return int(found[1] or 0)
        return None

    def item(self, paragraph: Element) -> tuple[int, str] | None:
        """The depth and the label of a paragraph in a list, which this counts."""
        name = self.setting(paragraph, "pPr/numPr/numId")
        if name in (None, "0"):
            return None
        level = min(_LEVELS - 1, whole_number(self.setting(paragraph, "pPr/numPr/ilvl"), 0))
        # Word's "List Bullet 2" is a list of its own, which only looks nested.
        styled = re.fullmatch(r"list \w+ (\d)", self.setting(paragraph, "name") or "", re.I)
        depth = max(level + 1, int(styled[1]) if styled else 0)
        instance = self._lists.get(name)
        if instance is None:
            return depth, ""
        counts = self._counts.setdefault(value(instance, "abstractNumId"), {})
        restart = value(instance, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (name, level) not in self._restarted:
            self._restarted.add((name, level))
            counts[level] = whole_number(restart, 1)
        else:
            counts[level] = counts[level] + 1 if level in counts else self._start(instance, level)
        for deeper in range(level + 1, _LEVELS):
            counts.pop(deeper, None)
        form = self._level(instance, level)

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            style = None if is_on(value(form, "isLgl")) else value(self._level(instance, at), "numFmt")
            return numeral(counts.setdefault(at, self._start(instance, at)), _NUMERALS.get(style or "", "1"))

        if value(form, "numFmt") == "bullet":
            return depth, ""
        return depth, re.sub(r"%([1-9])", number, (value(form, "lvlText") or "")[:100])

    def _start(self, instance: Element, level: int) -> int:
        return whole_number(value(self._level(instance, level), "start"), 1)

    def _level(self, instance: Element, level: int) -> Element | None:
        own = instance.find(f"lvlOverride/lvl[@ilvl='{level}']")
        kind = self._kinds.get(value(instance, "abstractNumId"))
        if link := value(kind, "numStyleLink"):
            kind = next((other for other in self._kinds.values() if value(other, "styleLink") == link), None)
        return own if own is not None or kind is None else kind.find(f"lvl[@ilvl='{level}']")

    def _chain(self, element: Element) -> Iterator[Element]:
        name = value(element, "pPr/pStyle") or value(element, "rPr/rStyle")
        for _ in range(20):  # styles can be based on each other in a ring
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")
