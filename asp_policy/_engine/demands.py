"""How grounding and solving say that they cannot go on with what they were given."""

from __future__ import annotations

from asp_policy._engine.nodes import Slot


class Undecidable(Exception):
    """The unknowns are beyond exact reasoning. The text goes on from "rule `name` ..."."""

    def __init__(self, text: str, slots: tuple[Slot, ...] = (), rule: int | None = None) -> None:
        super().__init__(text, slots, rule)
        self.text = text
        self.slots = slots  # the facts that would allow an answer
        self.rule = rule


class NeedsValues(Exception):
    """These inputs shape the ground program: ground again with their values, or in cases if `split`."""

    def __init__(self, slots: tuple[Slot, ...], split: bool = False) -> None:
        super().__init__(slots, split)
        self.slots = slots
        self.split = split


class TooLarge(Exception):
    """A circuit outgrew the capacity that its maker chose."""
