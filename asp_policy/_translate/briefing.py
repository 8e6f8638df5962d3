"""What a model is shown with a part of the document: no more than the part needs, so that cost is linear."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from asp_policy._llm.requests import quoted
from asp_policy._syntax.source import STRING
from asp_policy._translate.job import DraftRule, DraftVocabulary, VocabularyEntry, prompt_text
from asp_policy._translate.outline import Outline, Part, one_line, stems

_Item = TypeVar("_Item")

_MOST_GUESSED = 12  # entries that only their names tie to a part
_MOST_UNPLACED = 150  # entries of which it is not known where they are used
_MOST_RELATED = 30  # rules from elsewhere

# A predicate's name: outside brackets, and no side of a comparison.
_TOKEN = re.compile(
    rf"{STRING}|%@ helper |[<>=!]=? *\w+|@\w+|#\w+|\b[a-z]\w*\b(?! *[<>=!])|\w+|:-|\.\.|\.(?!\d)|[()]"
)


def predicates(code: str) -> Iterable[tuple[re.Match[str], bool]]:
    """Each predicate's name in the code, with whether it is a statement's head. The code need not load."""
    depth, is_head = 0, True
    for token in _TOKEN.finditer(code):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] in (".", ":-", "%@ helper "):
            is_head = token[0] == "."
        elif not depth and token[0][0].islower() and token[0] != "not":
            yield token, is_head
            is_head = False


def heads_of(rule: DraftRule) -> set[str]:
    return {token[0] for token, is_head in predicates(rule.code) if is_head}


def words_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def is_read(entry: VocabularyEntry, words: Collection[str]) -> bool:
    """A table is also read through its columns."""
    is_table = entry.type.startswith("table")
    return entry.name in words or (is_table and any(word.startswith(f"{entry.name}_") for word in words))


def related(rules: Sequence[DraftRule], among: Iterable[DraftRule]) -> list[DraftRule]:
    """The other rules that derive what these read, and then those that derive what those read."""
    others = {rule: heads_of(rule) | {rule.name} for rule in among if rule not in rules}
    found: list[DraftRule] = []
    for _ in range(2):
        read = {
            token[0] for rule in (*rules, *found) for token, is_head in predicates(rule.code) if not is_head
        }
        found += [rule for rule, heads in others.items() if heads & read and rule not in found]
    return found[:_MOST_RELATED]


def likeliest(items: Sequence[_Item], name: Callable[[_Item], str], part: Part, most: int) -> list[_Item]:
    """Those whose names share most words with the part, in their own order."""
    words = stems(" ".join(sentence.text for sentence in part))

    def share(at: int) -> float:
        return len((own := stems(name(items[at]))) & words) / max(len(own), 1)

    return [items[at] for at in sorted(sorted(range(len(items)), key=share, reverse=True)[:most])]


def needed(
    sentences: Outline, vocabulary: DraftVocabulary, part: Part, words: Collection[str] = ()
) -> list[VocabularyEntry]:
    """The entries for a part, and for rules that have these words."""
    if sentences.is_one_part:
        return list(vocabulary.entries)
    sections = {sentence.section for sentence in part}
    found, unplaced, others = (list[VocabularyEntry]() for _ in range(3))
    for entry in vocabulary.entries:
        places = {s.section for s in sentences.part([*entry.used_in, *entry.defined_by])}
        if places & sections or is_read(entry, words):
            found.append(entry)
        else:
            (others if entry.used_in else unplaced).append(entry)
    found += likeliest(unplaced, lambda entry: entry.name, part, _MOST_UNPLACED)
    found += likeliest(others, lambda entry: entry.name, part, _MOST_GUESSED)
    return [entry for entry in vocabulary.entries if entry in found]


def describe(
    sentences: Outline, entries: Iterable[VocabularyEntry], rulings: Mapping[str, str] | None = None
) -> str:
    """It holds no sentence's id, which would differ from one revision to the next."""
    lines = []
    for entry in entries:
        lines.append(f"{entry.role} {entry.name}: {entry.type} -- {entry.text}")
        context = [entry.context or sentences.quote(entry.defined_by), (rulings or {}).get(entry.name, "")]
        lines += [f"    {one_line(text)}" for text in context if text]
    return quoted("vocabulary", "\n".join(lines) or "(empty)")


def rule_listing(label: str, rules: Iterable[DraftRule]) -> str:
    return quoted(label, "\n\n".join(map(rule_block, rules)) or "(none)")


def rule_block(rule: DraftRule) -> str:
    opening = [rule.kind, rule.name, f"[{', '.join(rule.sentences)}]", rule.assumption]
    return f"{' '.join(filter(None, opening))}\n{rule.code}"


def text_of(sentences: Outline, part: Part, also: Iterable[str] = (), *, with_figures: bool = False) -> str:
    """The part, after the definitions and clauses that it refers to."""
    blocks = []
    if context := sentences.context(part, also):
        blocks += [prompt_text("context"), sentences.listing("context", context, with_figures=with_figures)]
    blocks += ["# The sentences", sentences.listing("sentences", part, with_figures=with_figures)]
    return "\n\n".join(blocks)


class Briefing:
    def __init__(self, sentences: Outline, vocabulary: DraftVocabulary, rulings: Mapping[str, str]) -> None:
        self._sentences, self._vocabulary, self._rulings = sentences, vocabulary, rulings

    def of(
        self,
        part: Part,
        rules: Sequence[DraftRule] = (),
        also: Iterable[str] = (),
        *,
        for_cases: bool = False,
    ) -> str:
        """For work on these rules, or on cases, which need a table's figures and no helper."""
        sentences, vocabulary = self._sentences, self._vocabulary
        also = [*also, *(name for rule in rules for name in rule.sentences)]
        words = {word for rule in rules for word in words_in(rule.code)}
        entries = needed(sentences, vocabulary, [*part, *sentences.part(also)], words)
        entries = [entry for entry in entries if not (for_cases and entry.role == "helper")]
        blocks = ["# The vocabulary", describe(sentences, entries, self._rulings)]
        if notes := vocabulary.schema.notes:
            blocks += ["What the user says of every case:", quoted("setting", "\n".join(notes))]
        if vocabulary.timezone:
            blocks.append(f"The policy's timezone is {vocabulary.timezone}.")
        if vocabulary.schema.tools:
            blocks += [prompt_text("tools"), tool_listing(vocabulary)]
        blocks.append(text_of(sentences, part, also, with_figures=for_cases))
        if not for_cases and any(s.id in sentences.table_of for s in (*part, *sentences.context(part, also))):
            blocks.append(prompt_text("tables"))
        return "\n\n".join(blocks)


def tool_listing(vocabulary: DraftVocabulary) -> str:
    schema, lines = vocabulary.schema, []
    for tool in schema.tools:
        own = (f.path for f in schema.fields if tool.name in f.tools and f.path.count(".") == 1)
        arguments = ", ".join(path for path in own if not path.endswith("[]"))
        lines.append(f"{tool.name}({arguments}), refused by `{tool.refusals}` -- {tool.description}")
    return quoted("tools", "\n".join(lines))
