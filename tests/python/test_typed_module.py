"""`asppolicy types`, judged by mypy and by running what it writes."""

import ast
import os
import re
import runpy
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from asp_policy import Policy
from tests.commands import run_command

ROOT = Path(__file__).parents[2]
TEXT = '"""; raise SystemExit \\ {{ x }} é\n# type: ignore "'
SHOP = r"""
%@ policy shop "A \"shop\""
%@ input cost: money(EUR) 0.. "\"\"\"; raise SystemExit \\ {{ x }} é\n# type: ignore \""
%@ input class: enum(gold, "a \"b\"") "Which class?"
%@ input n': int
%@ input date: date
%@ input datetime: datetime
%@ input list: set(wifi, meal)
%@ input tags: set(string)
%@ input ended: optional date
%@ input tier: enum(low, high) from "customer.loyalty-tier"
%@ input lines: table(price: number, from: string from "origin.code")
%@ data staff: table(user: string, in: optional int)
%@ output fee: money(EUR)
%@ output pass: bool
%@ output extras: set(wifi, meal)
%@ output parts: table(day: date)
fee(C) :- cost(C).
pass :- tier(high), lines_from(_, U), staff(U, _).
extras(X) :- list(X).
parts(D) :- date(D).
"""
USE = """
import datetime
from decimal import Decimal
from asp_policy import Policy
from shop_types import Facts, NestedFacts, TypedPolicy, outputs

async def use(policy: Policy) -> None:
    shop = TypedPolicy(policy)
    facts: Facts = {"cost": Decimal(1), "class": 'a "b"', "n'": 1, "ended": None, "list": {"wifi"}}
    facts = {"lines": [{"from": "x"}], "date": datetime.date.today(), "list": ["meal"], "tags": ["x"]}
    nested: NestedFacts = {"customer": {"loyalty-tier": "low"}, "lines": [{"origin": {"code": "x"}}]}
    shop.check("pass", {"cost": 1})
    shop.check("pass", {"customer": None})
    shop.add_staff([{"user": "x", "in": None}])
    values = outputs(await shop.adecide(nested))
    fee: Decimal | None = values["fee"]
    day: datetime.date = outputs(policy.solve(facts))["parts"][0]["day"]
    facts = {"cots": 1}  # wrong
    facts = {"cost": "much"}  # wrong
    facts = {"cost": None}  # wrong
    facts = {"class": "glod"}  # wrong
    facts = {"tags": "x"}  # wrong
    facts = {"lines": [{"prize": 1}]}  # wrong
    nested = {"customer": {"tier": "low"}}  # wrong
    shop.verdict("pass", {"cots": 1})  # wrong
    shop.add_staff([{"user": "x"}])  # wrong
    values["fees"]  # wrong
    values["fee"] + 1  # wrong
    await policy.acheck("pass", timout=1)  # wrong
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop.lp").write_text(SHOP, "utf-8")
    assert types(tmp_path).returncode == 0
    return tmp_path


def types(folder, *flags):
    return run_command("types", "shop.lp", "--output", "shop_types.py", *flags, cwd=folder)


def test_mypy_finds_each_mistake_and_nothing_else(folder):
    (folder / "use.py").write_text(USE, "utf-8")
    # Only the modules that have the signatures are read, since the whole package is slow to check.
    settings = "[mypy]\nstrict = True\nfollow_imports = skip\n"
    settings += "[mypy-asp_policy,asp_policy._policy,asp_policy._base.errors]\nfollow_imports = silent\n"
    settings += "[mypy-shop_types]\nwarn_return_any = False\n"
    (folder / "mypy.ini").write_text(settings, "utf-8")
    command, environment = [sys.executable, "-m", "mypy", "use.py", "shop_types.py"], {"MYPYPATH": str(ROOT)}
    report = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    wrong = {f"use.py:{at}" for at, line in enumerate(USE.split("\n"), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"(?m)^(\S+): error", report.stdout)) == wrong, report.stdout + report.stderr


def test_the_module_runs_and_keeps_text_as_text(folder):
    module = runpy.run_path(folder / "shop_types.py")
    shop = module["TypedPolicy"](Policy.load(folder / "shop.lp"))
    shop.replace_staff([{"user": "x", "in": None}])
    facts = {"cost": 2, "customer": {"loyalty-tier": "high"}, "lines": [{"origin": {"code": "x"}}]}
    values = module["outputs"](shop.decide(facts))
    assert (values["fee"], values["pass"]) == (Decimal("2.00"), True)
    assert "`class`: Which class?" in module["Facts"].__doc__
    tree = ast.parse((folder / "shop_types.py").read_text("utf-8"))
    assert any(str(node.value).startswith(TEXT) for node in ast.walk(tree) if isinstance(node, ast.Constant))


@pytest.mark.parametrize("name", ["rules/prior_auth.srg", "rules/documents.lp", "tests/cases/hanoi.lp"])
def test_other_kinds_of_policy(name):
    module = {}
    exec(run_command("types", ROOT / name).stdout, module)
    assert module["DIGEST"] == Policy.load(ROOT / name).digest and module["Outputs"].__required_keys__


def test_check_notices_a_change_but_not_a_new_layout(folder):
    written = folder / "shop_types.py"
    written.write_bytes(written.read_bytes().replace(b"\n\n\n", b"\n\n").replace(b"\n", b"\r\n"))
    before = written.read_bytes()
    assert types(folder, "--check").returncode == 0
    (folder / "shop.lp").write_text(SHOP.replace("low, high", "low, mid, high"), "utf-8")
    assert types(folder, "--check").returncode == 1 and written.read_bytes() == before
    assert types(folder).returncode == types(folder, "--check").returncode == 0
    written.unlink()
    assert types(folder, "--check").returncode == 1


def test_it_overwrites_no_other_file(folder):
    refused = run_command("types", "shop.lp", "--output", "shop.lp", cwd=folder)
    assert refused.returncode == 2 and (folder / "shop.lp").read_text("utf-8") == SHOP
