"""Responses built from parts, so that what is true of one is known without reading its text.

Nothing here, or in `generator.py`, imports the package under test.
"""

import json
from dataclasses import dataclass, field, replace

# By language and topic. Each has nine plain words, none of which holds one of the KEYWORDS.
STOCK = {
    ("en", "sailing"): [
        "the crew raised the mainsail before leaving the harbour",
        "our boat leaned hard as the wind grew stronger",
        "the skipper steered the yacht around the northern buoy",
    ],
    ("en", "baking"): [
        "the baker kneads the dough before the sun rises",
        "fresh loaves need another twenty minutes in the oven",
        "she folds the flour and butter into the pastry",
    ],
    ("de", "sailing"): [
        "die mannschaft setzte das segel noch vor dem hafen",
        "unser boot neigte sich als der wind kräftiger wurde",
    ],
    ("de", "baking"): [
        "der bäcker knetet den teig schon vor dem frühstück",
        "frisches brot braucht noch zwanzig minuten in dem ofen",
    ],
    ("el", "sailing"): [
        "το πλήρωμα σήκωσε το πανί πριν από το λιμάνι",
        "το σκάφος μας έγειρε όταν δυνάμωσε πολύ ο άνεμος",
    ],
    ("el", "baking"): [
        "ο φούρναρης ζυμώνει το ψωμί πριν βγει ο ήλιος",
        "τα καρβέλια θέλουν ακόμη είκοσι λεπτά μέσα στον φούρνο",
    ],
}
TONES = {
    "en": {
        "polite": "we thank you very kindly for your generous patience",
        "rude": "only a hopeless fool would ask you such rubbish",
    },
    "de": {
        "polite": "wir danken ihnen sehr herzlich für ihre freundliche geduld",
        "rude": "nur ein hoffnungsloser dummkopf fragt nach so einem unsinn",
    },
    "el": {
        "polite": "σας ευχαριστούμε πάρα πολύ για την ευγενική σας υπομονή",
        "rude": "μόνο ένας ανόητος θα ρωτούσε ποτέ τέτοιες μεγάλες βλακείες",
    },
}
KEYWORDS = ["lantern", "marble", "compass", "velvet"]
ANSWERS = ["yes", "no", "maybe"]
_MARKS = {"placeholder": "[{}]", "highlight": "*{}*"}


@dataclass
class Word:
    text: str
    kind: str = "plain"  # or keyword, longer (a keyword within a longer word), code, capitals, or in _MARKS

    def shown(self, case):
        text = (
            self.text.upper() if case == "upper" or (self.kind, case) == ("capitals", "mixed") else self.text
        )
        return _MARKS.get(self.kind, "{}").format(text)


@dataclass(eq=False)
class Draft:
    """A sentence is a list of words, a line a list of sentences, and a paragraph (is a list?, lines)."""

    language: str
    topic: str
    tone: str
    case: str  # upper, lower or mixed
    newline: str
    as_json: bool
    answer: str
    score: int
    paragraphs: list = field(default_factory=list)

    def sentence_text(self, words):
        text = " ".join(word.shown(self.case) for word in words) + "."
        return text[0].upper() + text[1:] if self.case == "mixed" else text

    def line_text(self, sentences):
        return " ".join(map(self.sentence_text, sentences))

    def paragraph_text(self, paragraph):
        is_list, lines = paragraph
        return self.newline.join("- " * is_list + self.line_text(line) for line in lines)

    def text(self):
        texts = [self.paragraph_text(paragraph) for paragraph in self.paragraphs]
        if self.as_json:
            value = {"answer": self.answer, "score": self.score, "parts": texts}
            return json.dumps(value, indent=2, ensure_ascii=self.newline == "\n").replace("\n", self.newline)
        return (2 * self.newline).join(texts)

    def sentences(self):
        return [sentence for _, lines in self.paragraphs for line in lines for sentence in line]


def stock_sentence(draft, rng):
    words = [Word(text) for text in rng.choice(STOCK[draft.language, draft.topic]).split()]
    for _ in range(rng.choice([0, 0, 1, 2])):
        add_word(words, rng)
    return words


def add_word(words, rng):
    """Never at an edge, so that stock words open and close each sentence."""
    kind = rng.choice(["keyword", "keyword", "longer", "code", "capitals", *_MARKS])
    text = {
        "keyword": rng.choice(KEYWORDS),
        "longer": rng.choice(KEYWORDS) + "s",
        "code": str(rng.randrange(1000, 10000)),
    }.get(kind, "nord")
    words.insert(rng.randrange(1, len(words)), Word(text, kind))


def stock_paragraph(draft, rng):
    lines = [[stock_sentence(draft, rng) for _ in range(rng.randint(1, 2))] for _ in range(rng.randint(1, 3))]
    return rng.random() < 0.35, lines


def new_draft(rng, **fixed):
    choices = {
        "language": ["en", "en", "de", "el"],
        "topic": ["sailing", "baking"],
        "tone": ["polite", "rude"],
        "case": ["mixed", "mixed", "upper", "lower"],
        "newline": ["\n", "\r\n"],
        "as_json": [False, False, False, True],
        "answer": ANSWERS,
        "score": range(10),
    }
    draft = Draft(**{name: rng.choice(options) for name, options in choices.items()} | fixed)
    draft.paragraphs = [stock_paragraph(draft, rng) for _ in range(rng.randint(2, 4))]
    draft.paragraphs.append((False, [[[Word(text) for text in TONES[draft.language][draft.tone].split()]]]))
    return draft


def mutate(draft, rng):
    """A copy with one change. The last paragraph, which sets the tone, stays."""
    body = [
        (is_list, [[list(words) for words in line] for line in lines]) for is_list, lines in draft.paragraphs
    ]
    draft = replace(draft, paragraphs=body)
    change = rng.choice(
        [
            "add word",
            "drop words",
            "add sentence",
            "add paragraph",
            "drop paragraph",
            "list",
            "afresh",
            "setting",
        ]
    )
    at = rng.randrange(len(body) - 1)
    if change == "add word":
        add_word(rng.choice(draft.sentences()), rng)
    elif change == "drop words":
        kind = rng.choice(["keyword", "code", "capitals", *_MARKS])
        for sentence in draft.sentences():
            sentence[:] = [word for word in sentence if word.kind != kind]
    elif change == "add sentence":
        rng.choice(body[at][1]).append(stock_sentence(draft, rng))
    elif change == "add paragraph":
        body.insert(at, stock_paragraph(draft, rng))
    elif change == "drop paragraph" and len(body) > 2:
        del body[at]
    elif change == "list":
        body[at] = (not body[at][0], body[at][1])
    elif change == "afresh":
        kept = {name: getattr(draft, name) for name in ("language", "topic", "tone", "case", "as_json")}
        del kept[rng.choice(["language", "topic", "tone"])]
        draft = new_draft(rng, **kept)
    else:
        name = rng.choice(["case", "as_json", "answer", "score"])
        # Prose is never made JSON: what its scopes would then select is not known from the parts.
        if name != "as_json" or draft.as_json:
            setattr(draft, name, getattr(new_draft(rng), name))
    return draft
