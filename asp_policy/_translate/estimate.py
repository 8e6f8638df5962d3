"""What a run would cost, from the prompts that it would send and the usual length of the replies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from asp_policy._base.results import Record
from asp_policy._translate.job import prompt_text

_CHARACTERS_IN_A_TOKEN = 3.5
# As multiples of a part's length:
_VOCABULARY = 0.8
_RULES = 1.5
_CASES = 1.5
_FINDINGS = 0.2


@dataclass(frozen=True, slots=True)
class Estimate(Record):
    """The least is a run with nothing to repair. The most repairs each draft of each part twice."""

    least_calls: int
    most_calls: int
    least_tokens: int
    most_tokens: int

    def __str__(self) -> str:
        return (
            f"{self.least_calls:,} to {self.most_calls:,} model calls, "
            f"and roughly {self.least_tokens:,} to {self.most_tokens:,} tokens"
        )


def estimate(language: str, vocabulary: Sequence[str], parts: Sequence[str], drafts: int) -> Estimate:
    """From the prompts for the vocabulary, and the text of each part that is to be drafted."""
    system = len(prompt_text("system"))
    guide = len(prompt_text(f"language_{language}")) + len(prompt_text("rules"))
    task = len(prompt_text("cases", briefing="", most="", gaps=""))
    calls, size = len(vocabulary), sum(system + len(text) for text in vocabulary) + 0.0
    extra_calls, extra = 0, 0.0
    for length in map(len, parts):
        briefing = system + task + length * (1 + _VOCABULARY)
        drafting = guide + briefing + length * _RULES
        judging = briefing + drafts * length * (_RULES + _FINDINGS)
        calls += drafts + 2
        size += length * _VOCABULARY + drafts * drafting + briefing + length * _CASES + judging
        extra_calls += 2 * drafts + 2
        extra += 2 * drafts * (drafting + length * _FINDINGS) + judging + briefing
    least, most = (int(round(total / _CHARACTERS_IN_A_TOKEN, -3)) for total in (size, size + extra))
    return Estimate(calls, calls + extra_calls, least, most)
