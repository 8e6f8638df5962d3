"""Whether a root can hold under partial facts, by a few runs of the code. It is exact, or it gives up."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from typing import TYPE_CHECKING

from asp_policy._limits import Budget

if TYPE_CHECKING:
    from asp_policy._engine.compiled.code import Code

_MOST_SPLITS = 40  # beyond this a solver, which learns from its conflicts, is the cheaper


class Probe:
    """Follows the known values as they change. An unknown is held at its most helpful value, if any."""

    def __init__(self, code: Code, root: int, values: Mapping[int, int], budget: Budget) -> None:
        self._code = code
        self._budget = budget
        aim = self.aim = code.aim(root)
        point, places = aim.low.copy(), code.places
        for node, value in values.items():
            point[places[node]] = value
        self.point = point  # a completion: an unknown without a most helpful value keeps the one it last had
        self.free = {place for place in aim.undirected if code.variables[place] not in values}
        self._holds = code.surely(root, budget)
        self._splits = 0

    def change(self, values: Mapping[int, int | None]) -> None:
        point, places, aim = self.point, self._code.places, self.aim
        for node, value in values.items():
            place = places[node]
            if value is not None:
                point[place] = value
                self.free.discard(place)
            elif place in aim.undirected:
                self.free.add(place)
            else:
                point[place] = aim.low[place]

    def corners(self) -> tuple[list[int], list[int]]:
        """Two completions: the unknowns with no most helpful value at their least, and at their greatest."""
        low, high = self.point.copy(), self.point.copy()
        for place in self.free:
            low[place], high[place] = self.aim.low[place], self.aim.high[place]
        return low, high

    def possible(self) -> bool | None:
        aim, point = self.aim, self.point
        if self._holds(point, point):
            return True
        if not self.free:
            return False
        low, high = self.corners()
        self._fails = self._code.surely(-aim.root, self._budget)
        self._splits = _MOST_SPLITS
        return False if self._fails(low, high) else self._search(low, high, sorted(self.free))

    def _search(self, low: list[int], high: list[int], free: list[int]) -> bool | None:
        """Within ranges that the three-valued pass does not rule out."""
        self._budget.check()
        holds, fails = self._holds, self._fails
        if holds(low, low) or holds(high, high):
            return True
        narrowed = False
        for place in free:
            if low[place] == high[place]:
                continue
            self._splits -= 1
            if self._splits < 0:
                return None
            start, end = low[place], high[place]
            middle = high[place] = self._middle(place, start, end)
            lower_fails = fails(low, high)
            low[place], high[place] = middle + 1, end
            upper_fails = fails(low, high)
            if lower_fails and upper_fails:
                return False
            low[place], high[place] = (middle + 1 if lower_fails else start), (middle if upper_fails else end)
            narrowed = narrowed or bool(lower_fails or upper_fails)
        if not (free := [place for place in free if low[place] != high[place]]):
            return True if holds(low, low) else False if fails(low, low) else None
        if narrowed:
            return False if fails(low, high) else self._search(low, high, free)
        place = free[0]
        middle = self._middle(place, low[place], high[place])
        lower, upper = high.copy(), low.copy()
        lower[place], upper[place] = middle, middle + 1
        found = self._search(low.copy(), lower, free)
        return self._search(upper, high, free) if found is False else found

    def _middle(self, place: int, start: int, end: int) -> int:
        """Where to cut a range: at one of the bounds that the variable is compared with, if any is in it."""
        bounds = self._code.thresholds.get(self._code.variables[place], ())
        first, last = bisect_left(bounds, start), bisect_left(bounds, end)
        return bounds[(first + last) // 2] if first < last else (start + end) // 2
