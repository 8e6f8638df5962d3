"""What every step of one translation needs: the document, the model, the limits and a way to report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import TypeVar

from asp_policy._base.errors import Diagnostic, PolicyError, printable
from asp_policy._base.limits import Budget, budget_for
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.prompts import prompt
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request
from asp_policy._policy import Policy
from asp_policy._translate.sentences import Part, Sentences, listing, size_of
from asp_policy._translate.state import Language

MOST_REPAIRS = 3

_Reply = TypeVar("_Reply", bound=Reply)
_LONGEST_SHARED = 400_000  # characters, which leaves a current model's context room for the rules
_REPLY_TOKENS = 16_000
_MOST_HALVINGS = 2


def text_of(name: str, /, **values: object) -> str:
    return prompt(__package__, name, **{key: str(value) for key, value in values.items()}).strip()


@dataclass
class Job:
    name: str
    language: Language
    sentences: Sentences
    client: ModelClient
    timeout: float | None = None
    memory_mb: int | None = None
    progress: Callable[[str], object] | None = None
    notes: list[str] = field(default_factory=list)  # for the result
    _telling: Lock = field(default_factory=Lock)

    def budget(self) -> Budget:
        """For one step of the engine."""
        return budget_for(self.timeout, self.memory_mb)

    def parse(self, text: str) -> Policy:
        return Policy.parse(text, language=self.language, timeout=self.timeout, memory_mb=self.memory_mb)

    def tell(self, line: str) -> None:
        if self.progress:
            with self._telling:
                self.progress(printable(line))

    def ask(self, reply: type[_Reply], text: str, turns: Sequence[tuple[Reply, str]] = ()) -> _Reply:
        """The whole document goes with it, if the model has room for that. Else the prompt's part must do."""

        def asked(shared: str) -> _Reply:
            request = Request(
                reply=reply,
                system=text_of("system"),
                prompt=text,
                shared=shared,
                max_tokens=_REPLY_TOKENS,
                turns=tuple(turns),
            )
            return self.client._ask(request)

        if size_of(self.sentences.all) <= _LONGEST_SHARED:
            try:
                return asked(listing("document", self.sentences.all))
            except ReplyError as problem:
                if problem.diagnostics[0].code != "model-context":
                    raise
        return asked("")


def in_halves(part: Part, work: Callable[[Part], None], halvings: int = _MOST_HALVINGS) -> None:
    """Does the work on a part, or on its halves in turn if it is too much for one reply."""
    try:
        work(part)
    except ReplyError as problem:
        too_much = problem.diagnostics[0].code in ("model-cut-off", "model-context")
        if not (too_much and halvings and len(part) > 1):
            raise
        for half in part[: len(part) // 2], part[len(part) // 2 :]:
            in_halves(half, work, halvings - 1)


def stop_at_nonsense(outcomes: Sequence[object], what: str) -> None:
    """A model that gave a safeguard not one readable reply is out of order. Less than that is a question."""
    unreadable = [o for o in outcomes if isinstance(o, ReplyError) and o.diagnostics[0].code == "model-reply"]
    if outcomes and len(unreadable) == len(outcomes):
        ending = Diagnostic("no-safeguard", f"{what}, so no policy was written", advice="run it again")
        raise ReplyError(*unreadable[0].diagnostics, ending)


def cause_of(problem: PolicyError) -> str:
    return problem.diagnostics[0].message
