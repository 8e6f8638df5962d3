import json
import random

from asp_policy._base.results import as_json, plain


def value(rng, depth):
    if not depth:
        return rng.choice([1, -2.5, None, True, "", "é", "],\n    [", '}, {"'])
    items = [value(rng, rng.choice([0, depth - 1, depth - 1])) for _ in range(rng.randint(0, 3))]
    return items if rng.random() < 0.6 else dict(zip(["a", 'b"\n', "c"], items, strict=False))


def test_it_is_written_as_the_standard_library_would():
    rng = random.Random(0)
    for data in (value(rng, 4) for _ in range(2000)):
        assert as_json(plain(data)) == json.dumps(data, indent=2)
