"""Carries a translation over to a revised document. Sentences are matched by their text, as ids shift."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from asp_policy._review.records import SentenceRecord
from asp_policy._translate.job import text_of
from asp_policy._translate.sentences import Sentences, listing
from asp_policy._translate.state import Draft, State, Vocabulary


class Revision:
    """`changed` holds the new sentences, and a neighbour of each that is gone."""

    def __init__(self, old: Sequence[SentenceRecord], sentences: Sentences) -> None:
        new = sentences.all
        matcher = SequenceMatcher(None, [s.text for s in old], [s.text for s in new], autojunk=False)
        self._ids = {
            old[a + n].id: new[b + n].id for a, b, size in matcher.get_matching_blocks() for n in range(size)
        }
        kept = set(self._ids.values())
        self.gone = tuple(sentence for sentence in old if sentence.id not in self._ids)
        self.new = tuple(sentence.id for sentence in new if sentence.id not in kept)
        self.changed = set(self.new)
        for tag, start, end, _, _ in matcher.get_opcodes():
            sections = {sentence.section for sentence in old[start:end]} if tag != "equal" else set()
            around = [*old[max(0, start - 1) : start], *old[end : end + 1]]
            self.changed.update(self.renamed(s.id for s in around if s.section in sections))
        # A sentence that now stands under another heading may mean something else.
        was, now = _topics(old), _topics(new)
        moved = (s for s in old if s.id in self._ids and was[s.id] != now[self._ids[s.id]])
        self.changed.update(self.renamed(sentence.id for sentence in moved))
        passages = (part for part in sentences.passages() if any(s.id in self.changed for s in part))
        self.redone = {sentence.id for part in passages for sentence in part}

    def __bool__(self) -> bool:
        return bool(self.changed or self.gone)

    @property
    def share_kept(self) -> float:
        return len(self._ids) / (len(self._ids) + max(len(self.gone), len(self.new)))

    def renamed(self, names: Iterable[str]) -> tuple[str, ...]:
        """The new ids of those that are left."""
        return tuple(self._ids[name] for name in names if name in self._ids)

    def keeps(self, names: Iterable[str]) -> bool:
        return all(name in self._ids for name in names)

    def occasion(self) -> str:
        gone = listing("gone", [replace(sentence, id="was") for sentence in self.gone])
        return text_of("occasion_revised", gone=gone, new=", ".join(self.new) or "none")

    def applied(self, state: State) -> State:
        """Without whatever rests on a sentence that is gone, and without the cases of a changed passage."""
        entries = [replace(e, defined_by=self.renamed(e.defined_by)) for e in state.vocabulary.entries]
        vague = [
            replace(v, sentence=self._ids[v.sentence])
            for v in state.vocabulary.vague
            if v.sentence in self._ids
        ]
        examples = [
            replace(e, sentences=self.renamed(e.sentences)) for e in state.examples if self.keeps(e.sentences)
        ]
        return replace(
            state,
            vocabulary=Vocabulary(tuple(entries), tuple(vague)),
            drafts=tuple(map(self.draft, state.drafts)),
            examples=tuple(example for example in examples if self.redone.isdisjoint(example.sentences)),
            untested=tuple(sorted({*self.renamed(state.untested), *self.redone})),
        )

    def draft(self, draft: Draft) -> Draft:
        rules = [
            replace(r, sentences=self.renamed(r.sentences)) for r in draft.rules if self.keeps(r.sentences)
        ]
        skipped = [
            replace(s, sentence=self._ids[s.sentence]) for s in draft.skipped if s.sentence in self._ids
        ]
        return replace(draft, rules=tuple(rules), skipped=tuple(skipped))


def _topics(sentences: Sequence[SentenceRecord]) -> dict[str, list[str]]:
    """Each one's headings, but for the title and their numbers, which change with every version."""
    paths = {sentence.id: (sentence.section or "").split(" > ") for sentence in sentences}
    start = int(len({path[0] for path in paths.values()} - {""}) == 1)
    return {key: [h.lstrip("0123456789.) ") for h in path[start:] or path] for key, path in paths.items()}
