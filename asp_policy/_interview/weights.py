"""What each question costs and how likely each of its answers is, and the files that say so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

from asp_policy._base.errors import error, nearest, shorten
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._interview.questions import AskedFact, as_answer, place_of
from asp_policy._model.fact_text import Unquoted, interpret_value
from asp_policy._model.model import NONE, Cell, Type
from asp_policy._model.slots import Slot, none_number
from asp_policy._model.values import write_value
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.json_data import parse_json

_LEAST = 1e-9  # no answer is free, and none impossible
_GREATEST_COST = 1e15

_WEIGHTS = ("costs", "likelihoods")


class Weights:
    """A key is an input, a cell such as `expenses[2].amount`, or a column such as `expenses.amount`."""

    def __init__(self, policy: Policy, costs: object, likelihoods: object) -> None:
        self._reader, self._model = engine_of(policy).reader, engine_of(policy).model
        self.costs: dict[str, Any] = {}  # this and the next are as a trace holds them
        self.likelihoods: dict[str, Any] = {}
        self._costs: dict[Slot, float] = {}
        self._chances: dict[Slot, dict[Any, float]] = {}
        for name, cost in _mapping(costs, "the costs").items():
            key, _ = self._key(name)
            self.costs[name] = self._costs[key] = _number(cost, f"the cost of `{name}`", _GREATEST_COST)
        for name, chances in _mapping(likelihoods, "the likelihoods").items():
            key, place = self._key(name)
            self._chances[key] = read = self._read(name, place, chances)
            self.likelihoods[name] = {_key_for(place.type, value): p for value, p in read.items()}

    def cost(self, name: str) -> float:
        place = place_of(self._model, name)
        slot = Slot(place.input, place.cell)
        return max(next((self._costs[key] for key in _keys(slot) if key in self._costs), 1.0), _LEAST)

    def chances(
        self, slot: Slot, declared: Type, regions: Sequence[tuple[int, int]], strings: Mapping[str, int]
    ) -> tuple[float, ...]:
        """What no likelihood accounts for is spread evenly, over the members or else over the regions."""
        stated = next((self._chances[key] for key in _keys(slot) if key in self._chances), {})
        if isinstance(slot.part, str | int):
            stated = {True: stated[slot.part]} if slot.part in stated else {}
        numbering = {member: at for at, member in enumerate(declared.members)} or strings
        stated = {none_number(declared) if value is NONE else value: p for value, p in stated.items()}
        numbers = [
            (numbering.get(value, len(strings)) if isinstance(value, str) else value, chance)
            for value, chance in stated.items()
        ]
        inside = [[chance for number, chance in numbers if low <= number <= high] for low, high in regions]
        room = [
            high - low + 1 - len(some) if declared.members else int(not some)
            for (low, high), some in zip(regions, inside, strict=True)
        ]
        spare = max(1 - sum(stated.values()), 0) / max(sum(room), 1)
        shares = [max(sum(some) + spare * free, _LEAST) for some, free in zip(inside, room, strict=True)]
        return tuple(share / sum(shares) for share in shares)

    def _key(self, name: object) -> tuple[Slot, AskedFact]:
        if isinstance(name, str) and "." in name and "[" not in name:
            place = place_of(self._model, name.replace(".", "[1].", 1))
            return Slot(place.input, (None, place.cell and place.cell[1])), place
        place = place_of(self._model, name)
        return Slot(place.input, place.cell), place

    def _read(self, name: str, place: AskedFact, chances: object) -> dict[Cell, float]:
        kind = place.type.kind
        if kind == "table":
            raise error("usage", f"the table `{name}` has no likelihood, though its columns may")
        if kind == "bool" and not isinstance(chances, Mapping):
            chances = {True: chances}
        read: dict[Any, float] = {}
        for spelt, chance in _mapping(chances, f"the likelihoods of `{name}`", "values").items():
            value = (
                interpret_value(Unquoted(spelt), place.type, Budget())
                if (kind == "bool" and isinstance(spelt, str)) or (place.type.optional and spelt == "null")
                else spelt
            )
            value = as_answer(value, place.type)
            known = place.read(self._reader, self._model, [value] if kind == "set" else value)
            if known is None:
                raise error("usage", f"the likelihoods of `{name}` are for its values, and null is not one")
            key = min(known) if isinstance(known, frozenset) else known
            read[key] = _number(chance, f"a likelihood of `{name}`", 1)
        if kind != "set" and sum(read.values()) > 1.001:
            raise error("usage", f"the likelihoods of `{name}` add up to more than 1")
        return read


def _keys(slot: Slot) -> list[Slot]:
    return (
        [slot, Slot(slot.name, (None, slot.part[1]))] if isinstance(slot.part, tuple) else [Slot(slot.name)]
    )


def _key_for(declared: Type, value: Cell) -> str:
    if value is NONE:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(write_value(declared, value))


def _mapping(given: object, what: str, keys: str = "the names of inputs") -> Mapping[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise error("usage", f"{what} must map {keys} to numbers")
    return given or {}


def _number(given: object, what: str, greatest: float) -> float:
    try:
        if isinstance(given, Real | Decimal | str) and not isinstance(given, bool):
            number = float(given)
            if 0 <= number <= greatest:
                return number
    except (ValueError, OverflowError):
        pass
    raise error("usage", f"{what} must be a number from 0 to {greatest:g}, not {shorten(repr(given))}")


def read_mapping(path: str, budget: Budget) -> dict[str, Any]:
    """JSON or YAML. In YAML every value is text, as its meaning depends on what it is for."""
    from asp_policy._syntax.yaml_data import parse_yaml

    text = read_file(path, MAX_FACTS_BYTES, budget)
    is_json = path.lower().endswith(".json")
    data = parse_json(text, path, budget) if is_json else parse_yaml(text, path, budget, str)
    if not isinstance(data, dict):
        raise error("file", f"`{path}` must map names to values, as lines of `name: value` do")
    return data


def read_weights(path: str, budget: Budget) -> dict[str, Any]:
    weights = read_mapping(path, budget)
    for key in weights:
        if key not in _WEIGHTS:
            message = f"`{path}` has the key `{shorten(key)}`, and may have only `costs` and `likelihoods`"
            raise error("file", message, advice=nearest(key, _WEIGHTS))
    return {key: part for key, part in weights.items() if part != ""}
