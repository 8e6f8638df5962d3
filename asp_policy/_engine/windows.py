"""The ranges to which `given` plainly narrows inputs."""

from __future__ import annotations

from asp_policy._engine.inputs import value_range
from asp_policy._engine.nodes import Slot
from asp_policy._language.formula import All, Compare, Formula
from asp_policy._language.model import Model


def windows(model: Model, given: Formula | None) -> dict[Slot, tuple[int, int]]:
    found: dict[Slot, tuple[int, int]] = {}
    pending = [given]
    while pending:
        part = pending.pop()
        if isinstance(part, All):
            pending += part.parts
        elif isinstance(part, Compare) and isinstance(part.right, int) and part.op != "!=":
            slot, factor = Slot(part.left.name), part.left.factor
            low, high = found.get(slot) or value_range(model.inputs[slot.name].type)
            if part.op[0] != "<":
                low = max(low, -(-(part.right + (part.op == ">")) // factor))
            if part.op[0] != ">":
                high = min(high, (part.right - (part.op == "<")) // factor)
            found[slot] = low, high
    return {slot: (low, high) for slot, (low, high) in found.items() if low <= high}
