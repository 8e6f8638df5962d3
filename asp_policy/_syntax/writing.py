"""Names and texts from another format, as a policy can spell them."""

from __future__ import annotations

import re

from anyascii import anyascii

CONSTANT = re.compile(r"[a-z][A-Za-z0-9_]*")
NO_MEMBER = frozenset({"not", "null"})
NO_INPUT = NO_MEMBER | {"and", "or", "implies", "in", "true", "false"}


def constant(name: str) -> str:
    if CONSTANT.fullmatch(name):
        return name
    # A letter such as the Cyrillic soft sign is spelt with a mark, which must not split its word.
    letters = "".join(re.sub(r"\W", "", anyascii(c)) if c.isalpha() else anyascii(c) for c in name)
    text = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    text = text.lower() if name.isupper() or text.isupper() or "_" in text else text[:1].lower() + text[1:]
    return text if CONSTANT.fullmatch(text) else f"v{text}"


def snake_case(name: str) -> str:
    return constant(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name)).lower()


def fresh(name: str, taken: set[str]) -> str:
    """That name, or a numbered one if it is taken. It is taken afterwards."""
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    taken.add(found)
    return found


def quoted(text: str) -> str:
    """On one line, so that no text of the source's can become a statement."""
    text = " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split())
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def property_lines(name: str, text: str) -> list[str]:
    return [f"%@   {name} {quoted(text)}"] if text else []
