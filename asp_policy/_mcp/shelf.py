"""The policies in force, and apart from them the drafts that a client loads."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable
from dataclasses import replace

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget
from asp_policy._model.loading import parse_model
from asp_policy._policy import Policy, engine_of, policy_of
from asp_policy._service.arguments import listed

DRAFT = "draft:"
MOST_DRAFTS = 16
LONGEST_DRAFT = 250_000  # characters


def is_draft(policy: Policy) -> bool:
    return policy.name.startswith(DRAFT)


class Shelf:
    def __init__(self, policies: Iterable[Policy]) -> None:
        self._in_force: dict[str, Policy] = {}
        self._drafts: dict[str, Policy] = {}  # the oldest first; replaced whole, so readers need no lock
        self._loading = threading.Lock()
        for policy in policies:
            file = engine_of(policy).model.file
            if is_draft(policy):
                raise error("usage", f"`{file}` has a name that is kept for drafts", advice="rename it")
            if (first := self._in_force.setdefault(policy.name, policy)) is not policy:
                message = f"`{engine_of(first).model.file}` and `{file}` are both named `{policy.name}`"
                raise error("duplicate", message, advice="give each a `%@ policy NAME` of its own")

    def policies(self) -> list[Policy]:
        return [*self._in_force.values(), *self._drafts.values()]

    def find(self, name: str | None) -> Policy:
        """No name means the one policy in force, and never a draft."""
        if name is None:
            (only,) = self._in_force.values()  # or the tool's schema requires a name
            return only
        known = self._in_force | self._drafts
        if name in known:
            return known[name]
        advice = f"the names are {listed(known)}" if known else "load a draft with `load_draft`"
        # A slip in the name of a policy in force must not be steered to a draft.
        like = nearest(name, self._drafts if name.startswith(DRAFT) else self._in_force)
        raise error("unknown-policy", f"there is no policy `{shorten(name)}`", advice=like or advice)

    def load(
        self, name: str, text: str, language: str, budget: Budget, compiled: bool
    ) -> tuple[Policy, str | None]:
        """The draft, and the name of one that was dropped to make room for it."""
        name = DRAFT + name.removeprefix(DRAFT)
        if not re.fullmatch(r"[\w-]{1,40}", name.removeprefix(DRAFT), re.ASCII):
            raise error("usage", "a draft's name is 1 to 40 letters, digits, `_` and `-`")
        try:
            if len(text) > LONGEST_DRAFT:
                raise error("too-large", f"the draft is too long: the limit is {LONGEST_DRAFT:,} characters")
            # Whatever its `policy` line says, every result names it as a draft.
            model = replace(parse_model(text, budget, name, language), name=name)
            draft = policy_of(model, budget, compiled)
        except PolicyError as problem:
            kept = Diagnostic("draft-kept", f"`{name}` is still the text loaded earlier", severity="warning")
            raise PolicyError(*problem.diagnostics, *[kept] * (name in self._drafts)) from None
        with self._loading:
            drafts = {other: policy for other, policy in self._drafts.items() if other != name}
            dropped = next(iter(drafts)) if len(drafts) >= MOST_DRAFTS else None
            self._drafts = {other: drafts[other] for other in drafts if other != dropped} | {name: draft}
        return draft, dropped
