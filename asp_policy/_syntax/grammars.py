"""Builds lark parsers from the grammars in this folder."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lark import Lark


def build_parser(name: str, **options: Any) -> Lark:
    """The tables take longer to build than a small policy takes to check, so they are kept with the bytecode.

    lark builds them anew if they are stale or damaged, or cannot be written.
    """
    from lark import Lark

    folder = os.path.dirname(__file__)
    with open(os.path.join(folder, f"{name}.lark"), encoding="utf-8") as file:
        grammar = file.read()
    with suppress(OSError):
        return Lark(
            grammar, parser="lalr", cache=os.path.join(folder, "__pycache__", f"{name}.tables"), **options
        )
    return Lark(grammar, parser="lalr", **options)
