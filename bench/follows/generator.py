"""Instructions of 2 to 10 constraints, each with a response that passes or one mutated to fail.

A constraint's label is worked out from the parts that the response was built of, never from its text.
"""

import operator
import random
from dataclasses import dataclass, field
from functools import lru_cache

from bench.follows.drafts import ANSWERS, KEYWORDS, mutate, new_draft

COMPARISONS = {
    "at_least": operator.ge,
    "at_most": operator.le,
    "exactly": operator.eq,
    "more_than": operator.gt,
    "less_than": operator.lt,
}
LANGUAGES = {"en": "English", "de": "German", "el": "Greek"}
# None stands for a scope that selects nothing, which fails whether negated or not.
JOINTS = {
    "{} or {}": lambda a, b: a is True or b is True,
    "{} implies {}": lambda a, b: a is False or b is True,
    "{} iff {}": lambda a, b: a is not None and a is b,
    "{} and not {}": lambda a, b: a is True and b is False,
}


@dataclass
class Piece:
    """What a scope selects, with its parts by unit."""

    text: str  # for its length, and its bullet mark
    sentence: list
    parts: dict = field(default_factory=dict)

    @property
    def words(self):
        return [word for sentence in self.sentence for word in sentence]

    def kinds(self, kind):
        return sum(word.kind == kind for word in self.words)

    def times(self, keyword, whole_word=True):
        return sum(
            word.text == keyword or (not whole_word and word.text == keyword + "s") for word in self.words
        )


@lru_cache(1)
def whole(draft):
    def of_sentences(text, sentences, **parts):
        pieces = [Piece(draft.sentence_text(sentence), [sentence]) for sentence in sentences]
        return Piece(text, sentences, {"sentence": pieces, **parts})

    def of_paragraphs(text, paragraphs, **parts):
        lines = [(is_list, line) for is_list, lines in paragraphs for line in lines]
        return of_sentences(
            text,
            [sentence for _, line in lines for sentence in line],
            line=[of_sentences("- " * is_list + draft.line_text(line), line) for is_list, line in lines],
            bullet=[of_sentences(draft.line_text(line), line) for is_list, line in lines if is_list],
            **parts,
        )

    paragraphs = [of_paragraphs(draft.paragraph_text(it), [it]) for it in draft.paragraphs]
    return of_paragraphs(draft.text(), draft.paragraphs, paragraph=paragraphs)


def over(draft, piece, steps, test):
    """True, False, or None where the scope selects nothing."""
    if not steps:
        return test(piece)
    unit, which = steps[0]
    if unit == "$" and not draft.as_json:
        return None
    pieces = piece.parts["paragraph" if unit == "$" else unit]
    if isinstance(which, int):
        pieces = pieces[-1:] if which == -1 else pieces[which - 1 : which]
    found = [over(draft, part, steps[1:], test) for part in pieces]
    if (which == "any") in found:
        return which == "any"
    return None if None in found or not found else which != "any"


def spelt(unit, which):
    if unit == "$":
        return {"each": "$.parts[*]", "any": "any $.parts[*]", -1: "$.parts[-1]"}.get(
            which
        ) or f"$.parts[{which - 1}]"
    return (
        f"last {unit}" if which == -1 else f"{unit} {which}" if isinstance(which, int) else f"{which} {unit}"
    )


@dataclass
class Rule:
    entry: dict
    words: str
    truth: object  # of a draft


def capitals(draft, piece):
    if draft.case == "mixed":  # where a sentence's first word is in capitals too, if it is one letter
        return piece.kinds("capitals") + sum(len(sentence[0].text) == 1 for sentence in piece.sentence)
    return len(piece.words) - piece.kinds("code") if draft.case == "upper" else 0


def counting(rng, unit):
    """A count that makes sense within the unit: its entry, its noun, and how to take it."""
    keyword, whole_word = rng.choice(KEYWORDS), rng.random() < 0.5
    counts = [
        ({"check": "characters"}, "characters", lambda d, p: len(p.text)),
        ({"check": "words"}, "words", lambda d, p: len(p.words)),
        ({"check": "sentences"}, "sentences", lambda d, p: len(p.sentence)),
        ({"check": "capital_words"}, "words in capitals", capitals),
        ({"check": "placeholders"}, "placeholders in square brackets", lambda d, p: p.kinds("placeholder")),
        ({"check": "highlights"}, "parts between asterisks", lambda d, p: p.kinds("highlight")),
        ({"check": "matches", "pattern": r"\b\d{4}\b"}, "four-digit numbers", lambda d, p: p.kinds("code")),
        (
            {"check": "occurrences", "text": keyword, "whole_word": whole_word},
            f'uses of "{keyword}" ({"as a whole word" if whole_word else "within longer words too"})',
            lambda d, p: p.times(keyword, whole_word),
        ),
    ]
    for inner in {None: ["paragraph", "line", "bullet"], "paragraph": ["line", "bullet"]}.get(unit, []):
        counts.append(({"check": f"{inner}s"}, f"{inner}s", lambda d, p, inner=inner: len(p.parts[inner])))
    return rng.choice(counts)


def feature(rng, draft, sample, unit):
    keywords, case = rng.sample(KEYWORDS, rng.randint(1, 2)), rng.choice(["upper", "lower"])
    first, last, named = (
        sample.words[0].text,
        sample.words[-1].text,
        " and ".join(f'"{it}"' for it in keywords),
    )
    features = [
        (
            {"check": "contains", "keywords": keywords},
            f"has {named}",
            lambda d, p: all(map(p.times, keywords)),
        ),
        (
            {"check": "contains_any", "keywords": keywords},
            f"has one of {named}",
            lambda d, p: any(map(p.times, keywords)),
        ),
        (
            {"check": "excludes", "keywords": keywords},
            f"has none of {named}",
            lambda d, p: not any(map(p.times, keywords)),
        ),
        (
            {"check": "pattern", "pattern": r"\d{4}"},
            "has a four-digit number",
            lambda d, p: p.kinds("code") > 0,
        ),
        ({"check": "case", "case": case}, f"is all in {case} case", lambda d, p: d.case == case),
        (
            {"check": "starts_with", "text": first},
            f'starts with the word "{first}", with no bullet mark before it',
            lambda d, p: p.words[0].text == first and not p.text.startswith("- "),
        ),
        (
            {"check": "ends_with", "text": f"{last}."},
            f'ends with "{last}."',
            lambda d, p: p.words[-1].text == last,
        ),
    ]
    if unit is None:
        code = draft.language
        features += 2 * [
            (
                {"check": "language", "language": code},
                f"is in {LANGUAGES[code]}",
                lambda d, p: d.language == code,
            )
        ]
    return rng.choice(features)


def text_rule(rng, draft):
    units = ["$"] if draft.as_json else [None, None, "paragraph", "sentence", "line", "bullet"]
    unit, steps = rng.choice(units), []
    if unit:
        steps.append((unit, rng.choice(["each", "any", 1, 2, 3, -1])))
        if unit in ("paragraph", "$") and rng.random() < 0.3:
            steps.append(
                (unit := rng.choice(["sentence", "line", "bullet"]), rng.choice(["each", "any", 1, 2]))
            )
    selected = []
    over(draft, whole(draft), steps, selected.append)
    sample = rng.choice(selected or [whole(draft)])
    if rng.random() < 0.55 and selected:
        entry, noun, count = counting(rng, unit)
        comparison = rng.choice(list(COMPARISONS))
        limit = max(0, count(draft, sample) + rng.choice([-1, 0, 0, 1]))  # at the boundary, where slips show
        entry, words = entry | {comparison: limit}, f"has {comparison.replace('_', ' ')} {limit} {noun}"

        def test(d, p):
            return COMPARISONS[comparison](count(d, p), limit)
    else:
        entry, words, test = feature(rng, draft, sample, unit)
    scope = [spelt(*step) for step in steps]
    return Rule(
        ({"scope": scope} if scope else {}) | entry,
        f"{' of '.join(reversed(scope)) or 'the response'} {words}",
        lambda d: over(d, whole(d), steps, lambda piece: test(d, piece)),
    )


def json_rule(rng, draft):
    most, options = draft.score + rng.choice([-1, 0, 1]), rng.sample(ANSWERS, 2)
    schema = {"type": "object", "required": ["score"], "properties": {"score": {"maximum": most}}}
    rules = [
        Rule({"check": "json"}, "the response is JSON", lambda d: d.as_json),
        Rule(
            {"check": "json_schema", "schema": schema},
            f"the response is a JSON object whose score is at most {most}",
            lambda d: d.as_json and d.score <= most,
        ),
        Rule(
            {"scope": "$.answer", "check": "one_of", "options": options},
            f"$.answer is {' or '.join(options)}",
            lambda d: d.answer in options if d.as_json else None,
        ),
    ]
    return rng.choice(rules)


def semantic_rules(draft):
    topic, tone = draft.topic, draft.tone
    return [
        Rule({"check": "judge", "criterion": words}, words, truth)
        for words, truth in (
            (f"the response is mostly about {topic}", lambda d: d.topic == topic),
            (f"the response closes in a {tone} tone", lambda d: d.tone == tone),
        )
    ]


def passes(rules, joint, draft):
    truths = [rule.truth(draft) for rule in rules]
    return all(truths[2:]) and JOINTS[joint](*truths[:2]) if joint else all(truths)


def item(rng, should_pass):
    draft, size = new_draft(rng), rng.randint(2, 10)
    joint = rng.choice(list(JOINTS)) if rng.random() < 0.3 else None
    rules = []
    while len(rules) < 2 or not passes(rules, joint, draft):
        rules = [text_rule(rng, draft), text_rule(rng, draft)]
    rules += [rule for rule in semantic_rules(draft) if rng.random() < 0.3][: size - 2]
    while len(rules) < size:
        rule = (json_rule if draft.as_json and rng.random() < 0.4 else text_rule)(rng, draft)
        if rule.truth(draft) and all(rule.entry != other.entry for other in rules):
            rules.append(rule)
    original = draft
    for tries in range(0 if should_pass else 100):  # one change if that will do, and otherwise several
        draft = mutate(original if tries < 20 else draft, rng)
        if not passes(rules, joint, draft):
            break
    document = {
        "constraints": [
            {"id": f"c{at}", "summary": rule.words, **rule.entry} for at, rule in enumerate(rules, 1)
        ]
    }
    lines = [f"c{at}: {rule.words}." for at, rule in enumerate(rules, 1)]
    demand = "Write a response that meets all of these."
    if joint:
        document["formula"] = joint.format("c1", "c2")
        demand = f"Write a response that meets `{document['formula']}`, and all of the rest."
    return {
        "constraints": {"instruction": "\n".join([demand, *lines]), **document},
        "response": draft.text(),
        "passes": passes(rules, joint, draft),
        "labels": [rule.truth(draft) is True for rule in rules],
    }


def generate(count, seed=0):
    return [item(random.Random(f"{seed} {number}"), should_pass=number % 2 == 0) for number in range(count)]
