"""Maps a translation onto a revised document, and finds all that rests on what changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from asp_policy._base.graphs import reachable
from asp_policy._documents.document import Sentence
from asp_policy._llm.requests import quoted
from asp_policy._review.records import SentenceRecord
from asp_policy._translate.briefing import is_read, words_in
from asp_policy._translate.job import Draft, DraftRule, State, prompt_text
from asp_policy._translate.outline import Outline, Part, one_line


class Revision:
    """Sentences are matched by their text, as ids shift. `redone` holds every section that is affected."""

    def __init__(self, old: Sequence[SentenceRecord], sentences: Outline, state: State | None = None) -> None:
        self._sentences, new = sentences, sentences.all
        matcher = SequenceMatcher(None, [s.text for s in old], [s.text for s in new], autojunk=False)
        self._ids = {
            old[a + n].id: new[b + n].id for a, b, size in matcher.get_matching_blocks() for n in range(size)
        }
        kept = set(self._ids.values())
        self.gone = tuple(sentence for sentence in old if sentence.id not in self._ids)
        self.new = tuple(sentence.id for sentence in new if sentence.id not in kept)
        changed = set(self.new)
        self._anchors: dict[str, str] = {}  # for a sentence that is gone, one that stands where it stood
        for tag, start, end, place, _ in matcher.get_opcodes():
            for sentence in old[start:end] if tag != "equal" else ():
                around = [*old[max(0, start - 1) : start], *old[end : end + 1]]
                near = self.renamed(s.id for s in around if s.section == sentence.section)
                changed.update(near)
                self._anchors[sentence.id] = near[0] if near else new[min(place, len(new) - 1)].id
        # A sentence that now stands under another heading may mean something else.
        was, now = _topics(old), _topics(new)
        changed.update(
            self._ids[s.id] for s in old if s.id in self._ids and was[s.id] != now[self._ids[s.id]]
        )
        changed |= self._resting_on(old, changed, state) if state and (changed or self.gone) else set()
        passages = (part for part in sentences.passages if any(s.id in changed for s in part))
        self.redone = {sentence.id for part in passages for sentence in part}

    def __bool__(self) -> bool:
        return bool(self.redone or self.gone)

    @property
    def share_kept(self) -> float:
        return len(self._ids) / (len(self._ids) + max(len(self.gone), len(self.new)))

    def renamed(self, names: Iterable[str]) -> tuple[str, ...]:
        """The new ids of those that are left."""
        return tuple(self._ids[name] for name in names if name in self._ids)

    def keeps(self, names: Iterable[str]) -> bool:
        return all(name in self._ids for name in names)

    def parts(self, size: int) -> list[Part]:
        """Where all that changed is that a whole section went, there is still a call to make."""
        return self._sentences.parts(self.redone, size) or [()]

    def occasion(self, part: Part, parts: Sequence[Part]) -> str:
        gone = [f"{one_line(s.text)}" for s in self.gone if self._belongs([s.id], part, parts)]
        near = {s.id for s in (*part, *self._sentences.context(part))}
        new = [name for name in self.new if name in near and name not in self._sentences.table_of]
        return prompt_text(
            "occasion_revised", gone=quoted("gone", "\n".join(gone) or "(none)"), new=", ".join(new) or "none"
        )

    def lapsed(self, draft: Draft, part: Part, parts: Sequence[Part]) -> list[DraftRule]:
        """The rules of the draft as it was, in this part, that cited a sentence that is gone."""
        return [
            replace(rule, sentences=self.renamed(rule.sentences))
            for rule in draft.rules
            if not self.keeps(rule.sentences) and self._belongs(rule.sentences, part, parts)
        ]

    def applied(self, state: State) -> State:
        """Without whatever cited a sentence that is gone, or the cases of a section that is redone."""

        def stands(names: Sequence[str]) -> bool:
            return self.keeps(names) and self.redone.isdisjoint(self.renamed(names))

        def placed(names: Sequence[str]) -> tuple[str, ...]:
            return self._sentences.ordered(
                self._ids.get(name) or self._anchors.get(name, "") for name in names
            )

        words = state.vocabulary
        entries = [
            replace(e, defined_by=self.renamed(e.defined_by), used_in=placed(e.used_in))
            for e in words.entries
        ]
        vague = [replace(v, sentence=self._ids[v.sentence]) for v in words.vague if v.sentence in self._ids]
        examples = [
            replace(e, sentences=self.renamed(e.sentences)) for e in state.examples if stands(e.sentences)
        ]
        return replace(
            state,
            vocabulary=replace(words, entries=tuple(entries), vague=tuple(vague)),
            drafts=tuple(map(self.draft, state.drafts)),
            examples=tuple(examples),
            gaps=tuple(
                replace(g, sentences=self.renamed(g.sentences)) for g in state.gaps if self.keeps(g.sentences)
            ),
            omitted={self._ids[name]: why for name, why in state.omitted.items() if stands([name])},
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

    def _belongs(self, old: Sequence[str], part: Part, parts: Sequence[Part]) -> bool:
        """Whether the last of these old sentences is in this part. What is in none goes to the last."""
        if len(parts) == 1:
            return True
        name = self._ids.get(old[-1]) or self._anchors[old[-1]]
        home = next((other for other in parts if any(s.id == name for s in other)), parts[-1])
        return any(s.id == name for s in part) or (home[-1:] == part[-1:] and all(s.id != name for s in home))

    def _resting_on(self, old: Sequence[SentenceRecord], changed: set[str], state: State) -> set[str]:
        """The sentences that use a changed term, refer to a changed clause, or share a rule with one."""
        before = Outline([_sentence(record) for record in old])
        dependents: dict[str, set[str]] = defaultdict(set)

        def now(name: str) -> str:
            return self._ids.get(name, f"gone {name}")

        for name, targets in self._sentences.links.items():
            for target in targets:
                dependents[target].add(name)
        for name, targets in before.links.items():
            for target in targets:
                dependents[now(target)].add(now(name))
        rules = [rule for draft in state.drafts for rule in draft.rules]
        for entry in (entry for entry in state.vocabulary.entries if entry.defined_by):
            users = [name for rule in rules if is_read(entry, words_in(rule.code)) for name in rule.sentences]
            for name in entry.defined_by:
                dependents[now(name)].update(map(now, users))
        # A neighbour of what is gone is looked at again, but what rests on the neighbour has not changed.
        neighbours = set(self._anchors.values()) - set(self.new)
        found = reachable(dependents, [*(changed - neighbours), *(now(s.id) for s in self.gone)])
        sharing = (rule.sentences for rule in rules if found.intersection(map(now, rule.sentences)))
        return found | {now(name) for names in sharing for name in names}


def _sentence(record: SentenceRecord) -> Sentence:
    section = record.section or ""
    level = section.count(" > ") + 1 if section.rpartition(" > ")[2] == record.text else 0
    return Sentence(record.id, record.text, section=section, location=record.location or "", level=level)


def _topics(sentences: Sequence[SentenceRecord | Sentence]) -> dict[str, list[str]]:
    """Each one's headings, but for the title and their numbers, which change with every version."""
    paths = {sentence.id: (sentence.section or "").split(" > ") for sentence in sentences}
    start = int(len({path[0] for path in paths.values()} - {""}) == 1)
    return {key: [h.lstrip("0123456789.) ") for h in path[start:] or path] for key, path in paths.items()}
