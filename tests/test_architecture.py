"""What import-linter's contracts leave out: attributes that cross a boundary, and circles of modules."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import asp_policy
from asp_policy import Policy
from asp_policy._engine import Engine

ROOT = Path(asp_policy.__file__).parent
ENGINE = {"_circuit", "_backends", "_demand", "_ground", "_reason", "_queries", "_engine"}
BELOW_ENGINE = {"_base", "_syntax", "_model"}
FOR_FEATURES = {"budget", "reader", "question", "claim", "remembered", "with_outputs", "with_data", "needed"}

# Attributes are matched by name alone, so a feature's own objects may not have these names either.
CIRCUIT_METHODS = {f"{name}()" for name in vars(Engine).keys() - FOR_FEATURES if not name.startswith("_")}
CIRCUIT_LEVEL = {"view", "_circuit", "_literal", *CIRCUIT_METHODS}
POLICY_FIELDS = {name for name in (*vars(Policy), *Policy.__annotations__) if name[0] == "_" != name[1]}


@cache
def nodes_of(code):
    return [
        node for node in ast.walk(ast.parse(code)) if isinstance(node, (ast.Call, ast.Attribute, ast.alias))
    ]


def modules_outside(packages):
    for path in sorted(ROOT.rglob("*.py")):
        name = path.relative_to(ROOT)
        if name.parts[0].removesuffix(".py") not in packages:
            yield name, nodes_of(path.read_text(encoding="utf-8"))


def uses(nodes, names):
    """The lines that read one of these attributes of anything but `self`. With `()`, only a call counts."""
    found = []
    for node in nodes:
        target, mark = (node.func, "()") if isinstance(node, ast.Call) else (node, "")
        if (
            isinstance(target, ast.Attribute)
            and target.attr + mark in names
            and ast.unparse(target.value) != "self"
        ):
            found.append(f"{node.lineno}: {ast.unparse(node)}")
    return found


def found_outside(packages, names):
    return [f"{name}:{use}" for name, nodes in modules_outside(packages) for use in uses(nodes, names)]


def test_no_feature_touches_a_circuit():
    assert found_outside(ENGINE | BELOW_ENGINE, CIRCUIT_LEVEL) == []


def test_only_the_policy_reads_its_private_fields():
    assert found_outside({"_policy"}, POLICY_FIELDS) == []


def test_only_the_backends_run_clingo():
    def solving(nodes):
        names = [node.name for node in nodes if isinstance(node, ast.alias)]
        return "Control" in names or uses(nodes, {"Control"})

    assert [name for name, nodes in modules_outside({"_backends"}) if solving(nodes)] == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too. A `CycleError` lists the circle."""
    graph = grimp.build_graph("asp_policy", cache_dir=None)
    TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    ).prepare()


@pytest.mark.parametrize("code", ["inquiry.view.rest", "self._engine.pose(question)", "policy._engine.model"])
def test_a_breach_is_seen(code):
    assert uses(nodes_of(code), CIRCUIT_LEVEL | POLICY_FIELDS)
