"""Constraints files that the first release saved."""

import json
from pathlib import Path

import pytest

from asp_policy import Constraints, follows

SAMPLES = Path(__file__).parent / "v1" / "constraints"


@pytest.mark.parametrize("name", ["order.yaml", "order.json"])
def test_a_file_opens_whole(name):
    constraints = Constraints.load(SAMPLES / name)
    assert constraints.to_dict() == json.loads((SAMPLES / "order.json").read_text("utf-8"))
    result = follows(constraints, '{"note": "Café at noon", "host": "example.com"}')
    assert [item.holds for item in result.constraints] == [True, True, True, None, None]
