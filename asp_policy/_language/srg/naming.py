"""The names that srg-lang's IDs get in clingo, where fewer are legal."""

from __future__ import annotations

import re
from collections import Counter

from asp_policy._language.declarations import is_declarable
from asp_policy._language.srg.graph import Graph

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class Namer:
    """`renamed` has each predicate, outcome and define that cannot keep its name."""

    def __init__(self, graph: Graph) -> None:
        names = [*graph.predicates, *graph.outcomes, *graph.defines]
        self._taken = set(names)
        self._copies: Counter[str] = Counter()
        self.renamed = {name: self.fresh(name) for name in names if not is_declarable(name)}

    def fresh(self, like: str) -> str:
        """A legal name that nothing has yet."""
        stem = _HUMP.sub("_", like).lower().replace(".", "_")
        if not re.match(r"_*[a-z]", stem):
            stem = f"x{stem}"
        name = stem if is_declarable(stem) else f"{stem}_"
        while name in self._taken:
            self._copies[stem] += 1
            name = f"{stem}_{self._copies[stem] + 1}"
        self._taken.add(name)
        return name
