"""Which sentences a draft leaves without a rule, and which vague terms its rules rest on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from asp_policy._review.records import SentenceRecord
from asp_policy._translate.job import Job
from asp_policy._translate.judging import words_in
from asp_policy._translate.state import Draft, Vague, Vocabulary

_REASONS = {
    "background": "It states no rule",
    "definition": "It defines a term",
    "procedure": "It describes a procedure, which decides nothing here",
    "repeat": "Another rule says the same",
    "inexpressible": "It states a rule that could not be expressed",
}
# These mark a rule even in a heading, which a line in bold or in capitals may have been taken for.
_BINDING = re.compile(
    r"\b(?:must|shall|may not|cannot|never|prohibited|forbidden"
    r"|not (?:be )?(?:allowed|permitted|eligible|covered|entitled|reimbursed|paid))\b"
    r"|(?:\b(?:over|under|above|below|after|within|up to|than|at least|at most) \S{0,4} ?|[$€£]\s?)"
    r"\d(?:[\d,.]*\d)?|\b\d[\d.]{0,9} ?%",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:only|unless|except|require[ds]?|needs?|(?:in)?eligible|entitled"
    r"|at (?:least|most)|(?:more|less|fewer) than|or (?:more|less|fewer)|exceed(?:s|ing)?|m(?:ax|in)imum)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Uncovered:
    sentence: str
    reason: str
    doubtful: bool  # it may hold a rule that the policy lacks


def may_state_a_rule(sentence: SentenceRecord) -> bool:
    return sentence.kind != "heading" or _BINDING.search(sentence.text) is not None


def uncovered(job: Job, vocabulary: Vocabulary, chosen: Draft, others: Sequence[Draft]) -> list[Uncovered]:
    """The model's word that a sentence holds no rule is not taken against another draft, or its wording."""
    skips = {skip.sentence: skip for skip in chosen.skipped}
    found = []
    for sentence in job.sentences.all:
        if not may_state_a_rule(sentence) or chosen.citing(sentence.id):
            continue
        skip = skips.get(sentence.id)
        defined = [f"`{entry.name}`" for entry in vocabulary.entries if sentence.id in entry.defined_by]
        doubtful = skip.reason == "inexpressible" if skip else not defined
        if defined and not doubtful:
            reason = f"It defines {', '.join(defined)}, and is shown with that."
        elif skip:
            reason = _REASONS[skip.reason] + (f": {skip.note.rstrip('.')}." if skip.note else ".")
        else:
            reason = "The draft gives no reason."
        if drafts := [draft.name for draft in others if draft.citing(sentence.id)]:
            reason, doubtful = f"{reason} But {' and '.join(drafts)} made a rule of it.", True
        elif not doubtful and (word := _BINDING.search(sentence.text) or _CONDITIONAL.search(sentence.text)):
            reason, doubtful = f'{reason} But it says "{word[0]}".', True
        found.append(Uncovered(sentence.id, reason, doubtful))
    return found


def vague_terms(job: Job, vocabulary: Vocabulary, chosen: Draft) -> list[Vague]:
    """Those that the model named, and the usual ones that it passed over. `input` may be empty."""
    inputs = {entry.name for entry in vocabulary.entries if entry.role == "input"}
    found = [Vague(v.term, v.sentence, v.input if v.input in inputs else "") for v in vocabulary.vague]
    for item in _unreported(job, vocabulary, chosen):
        is_known = (
            item.term.casefold() in other.term.casefold()
            and (item.sentence == other.sentence or (item.input and item.input == other.input))
            for other in found
        )
        if not any(is_known):
            found.append(item)
    return found


def _unreported(job: Job, vocabulary: Vocabulary, chosen: Draft) -> Iterator[Vague]:
    for sentence in job.sentences.all:
        read = {word for rule in chosen.citing(sentence.id) for word in words_in(rule.code)}
        for word in _vague_words().finditer(sentence.text) if read else ():
            holders = [
                entry
                for entry in vocabulary.entries
                if entry.role == "input"
                and entry.name in read
                and word[0].casefold().removesuffix("ly") in f"{entry.name} {entry.text}".casefold()
            ]
            if not any(entry.defined_by for entry in holders):
                yield Vague(word[0], sentence.id, holders[0].name if holders else "")


@cache
def _vague_words() -> re.Pattern[str]:
    words = (files(__package__) / "vague_words.txt").read_text("utf-8").splitlines()
    adverbs = [word.removesuffix("e") + "y" for word in words if word.endswith("ble")]
    return re.compile(rf"\b(?:{'|'.join([*words, *adverbs])})(?:ly)?\b", re.IGNORECASE)
