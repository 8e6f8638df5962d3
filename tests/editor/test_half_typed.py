"""Whatever state a file is in, the language server has an answer, and the places that it gives are right."""

import re
from pathlib import Path
from random import Random

import pytest

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._editor import hints
from asp_policy._editor.formatting import formatted
from asp_policy._editor.workspace import Workspace
from asp_policy._model.load_options import PLAIN
from asp_policy._syntax.source import Source
from tests.seeds import seeds

TEXTS = [path.read_text("utf-8") for path in sorted((Path(__file__).parents[2] / "rules").glob("*.lp"))]
KEYS = [*'()[]{}.,;:"%@#\\_-|X1 \n\t\0😀', "%*", "*%", "%@", ":-", "#include ", "#show ", "#const ", "not "]
WORKSPACE = Workspace(PLAIN, Budget())


def half_typed(rng):
    text = rng.choice(TEXTS)
    start = rng.choice([0, text.find("\n", rng.randrange(len(text)))])
    text = text[start : start + rng.randrange(1, 4000)]
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *KEYS]) + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


@pytest.mark.parametrize("seed", seeds(60))
def test_half_typed(seed, tmp_path):
    rng, file = Random(seed), str(tmp_path / "policy.lp")
    WORKSPACE.set_text(file, text := half_typed(rng))
    try:
        assert "internal" not in [found.code for found in WORKSPACE.load(file).diagnostics]
        names = WORKSPACE.names(file)
        assert all(text[each.start : each.end] == each.name.text for each in names.mentions)
        for heading in hints.outline(names, file):
            assert heading.whole[0] <= heading.word[0] <= heading.word[1] <= heading.whole[1]
        for offset in len(text), *(rng.randrange(len(text) + 1) for _ in range(3)):
            hints.completions(names, file, offset)
            if mention := names.at(file, offset):
                hints.hover(names, mention.name)
        for mention in rng.sample(names.mentions, min(len(names.mentions), 1)):
            WORKSPACE.rename(file, mention.name, "Fresh" if mention.name.kind == "variable" else "fresh")
    except PolicyError as problem:
        assert problem.diagnostics[0].code == "rename"
    finally:
        WORKSPACE.set_text(file, None)
    try:
        assert re.sub(r"\s", "", formatted(Source(file, text), Budget())) == re.sub(r"\s", "", text)
    except PolicyError as problem:
        assert problem.diagnostics[0].code != "internal"
