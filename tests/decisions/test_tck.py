"""The models and cases of the DMN TCK, by its contributors, if they are beside the project."""

from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest

from asp_policy import import_decisions
from tests.decisions.support import decided

FOLDER = Path(__file__).parents[3] / "shared/data/dmn"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the DMN TCK is not beside the project")


def read(node):
    if (items := node.find("{*}list")) is not None:
        return [read(item) for item in items]
    if parts := node.findall("{*}component"):
        return {part.get("name"): read(part) for part in parts}
    value = node.find("{*}value")
    kind = value.get("{http://www.w3.org/2001/XMLSchema-instance}type", "").partition(":")[2]
    return {"decimal": Fraction, "boolean": "true".__eq__}.get(kind, lambda text: text)(value.text)


def same(found, expected):
    if isinstance(expected, Fraction):
        return abs(Fraction(found) - expected) < Fraction(1, 10**8)
    if isinstance(expected, list):
        wanted = [list(item.values()) if isinstance(item, dict) else [item] for item in expected]
        return [list(row.values())[1:] for row in found] == wanted
    return found == expected


@pytest.mark.parametrize("model", sorted(FOLDER.glob("*.dmn")), ids=lambda path: path.stem)
def test_every_case_passes(model):
    result = import_decisions(model)
    assert not result.warnings and not result.policy.warnings
    cases = ElementTree.parse(model.with_name(f"{model.stem}-test-01.xml")).findall("{*}testCase")
    assert cases
    for case in cases:
        outputs = decided(result.policy, {n.get("name"): read(n) for n in case.findall("{*}inputNode")})
        for node in case.findall("{*}resultNode"):
            name, expected = node.get("name"), read(node.find("{*}expected"))
            parts = (
                {f"{name}.{k}": v for k, v in expected.items()}
                if type(expected) is dict
                else {name: expected}
            )
            for source, value in parts.items():
                assert same(outputs[result.outputs[source]], value), (case.get("id"), source)
