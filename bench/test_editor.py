"""From an edit of the tax policy to its diagnostics, through a running language server, beside one load."""

from statistics import median
from time import perf_counter

from asp_policy import Policy
from bench.processes import ROOT
from bench.report import Ratio
from tests.editor.client import Client

RATIOS = [Ratio("diagnostics after an edit / `Policy.load`, tax", ("editor", "edit"), ("editor", "load"), 1)]


def test_diagnostics(figures, tmp_path):
    text, path = (ROOT / "rules/tax.lp").read_text("utf-8"), tmp_path / "tax.lp"
    edits, loads = [], []
    with Client() as client:
        assert client.edit(path, text) == []
        for number in range(
            1, 31
        ):  # each edit is a statement of a new shape, and every second one has a slip
            rule = f"typed :- {'blind, ' * number}{'blnd' if number % 2 else 'blind'}.\n"
            path.write_text(f"{text}% {number}\n", "utf-8")
            start = perf_counter()
            found = client.edit(path, text + rule)
            middle = perf_counter()
            Policy.load(path)
            edits.append(middle - start)
            loads.append(perf_counter() - middle)
            assert len(found) == number % 2
    figures["editor", "edit"], figures["editor", "load"] = median(edits), median(loads)
