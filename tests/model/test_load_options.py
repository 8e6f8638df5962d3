"""`shared`, the include path, and constants that are overridden."""

import json
import pickle
from datetime import date
from decimal import Decimal

import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError
from asp_policy._cli.commands import main
from asp_policy._model.load_options import load_options
from asp_policy._server.queries import ServerSettings
from asp_policy._server.worker import attempt_load

MAIN = '%@ input a: bool\n%@ output ok: bool\n#include "lib.lp".\nfine :- a.\nok :- fine.'
CONSTANTS = """
%@ input cost: money(EUR)
%@ input day: date
%@ input country: string
%@ output ok: bool
#const base = 100. #const limit = 2 * base. [override]
#const start = 2026-01-01. #const home = "DE".
ok :- cost(C), C <= limit, day(D), D >= start, country(home).
"""
CASE = {"cost": "200.00", "day": "2026-01-01", "country": "DE"}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("ending", ["", "\n", " % a comment"])
@pytest.mark.parametrize("library", ["fine :- not a.", "fine.", "{ fine }."])
def test_a_helper_of_two_files_is_refused_and_the_fix_mends_it(tmp_path, library, ending):
    write(tmp_path / "lib.lp", library)
    with pytest.raises(PolicyError) as caught:
        Policy.load(path := write(tmp_path / "main.lp", MAIN + ending))
    [found] = caught.value.diagnostics
    assert found.code == "shared" and "lib.lp:1" in found.message and "main.lp:4" in found.message
    [(span, text)] = found.fix.edits
    lines = path.read_text().split("\n")
    assert found.fix.is_safe and (span.line, span.column) == (len(lines), len(lines[-1]) + 1)
    assert Policy.load(write(path, MAIN + ending + text)).verdict("ok", {"a": True}) == "valid"


@pytest.mark.parametrize("library", ["ok :- not a.", "-ok :- not fine.", "%@ shared fine/0\nfine :- not a."])
def test_what_two_files_may_derive(tmp_path, library):
    write(tmp_path / "lib.lp", library)
    assert Policy.load(write(tmp_path / "main.lp", MAIN)).verdict("ok", {"a": True}) == "valid"


def test_plain_clingo_files_share_everything(tmp_path):
    write(tmp_path / "lib.lp", "p(1).")
    assert (
        Policy.load(write(tmp_path / "main.lp", '#include "lib.lp".\np(2).')).verdict("p(1) and p(2)")
        == "valid"
    )


def test_the_include_path_is_searched_in_order(tmp_path):
    path = write(tmp_path / "own" / "main.lp", MAIN)
    one, two = (
        write(tmp_path / n / "lib.lp", text).parent for n, text in [("one", "ok."), ("two", "% none")]
    )

    def verdict(*folders):
        return Policy.load(path, include_path=folders).verdict("ok", {"a": False})

    assert (verdict(one, two), verdict(two, one)) == ("valid", "invalid")
    assert run("check", path, "--claim", "ok", "--include-path", one).exit_code == 0
    assert run("graph", path, "--include-path", one).exit_code == 0
    with pytest.raises(PolicyError, match="no such file"):
        verdict()
    with pytest.raises(PolicyError, match="no such folder"):
        verdict(tmp_path / "three")
    write(path, MAIN.replace("lib.lp", "../one/lib.lp"))
    assert verdict(one) == "valid"
    with pytest.raises(PolicyError, match="outside"):
        verdict(two)


@pytest.mark.parametrize(
    ("const", "facts"),
    [
        ({"base": 150}, {"cost": 300}),
        ({"limit": "200.01"}, {"cost": "200.01"}),
        ({"limit": Decimal("200.01")}, {"cost": "200.01"}),
        ({"limit": 200.01}, {"cost": "200.01"}),
        ({"start": "2025-12-31"}, {"day": "2025-12-31"}),
        ({"start": date(2025, 12, 31)}, {"day": "2025-12-31"}),
        ({"home": '"FR"'}, {"country": "FR"}),
        ({"home": 'F". ok. %'}, {"country": 'F". ok. %'}),
    ],
)
def test_a_constant_is_overridden(const, facts):
    plain, other = Policy.parse(CONSTANTS), Policy.parse(CONSTANTS, const=const)
    assert (plain.verdict("ok", CASE | facts), other.verdict("ok", CASE | facts)) == ("invalid", "valid")
    assert plain.digest == Policy.parse(CONSTANTS, const={}).digest != other.digest


@pytest.mark.parametrize(
    "value", ["1. ok", "", "2,500", "X", "1. %", "1..3", "1;2", "gold", "limit", None, float("nan")]
)
def test_a_bad_value_is_refused(value):
    with pytest.raises(PolicyError) as caught:
        Policy.parse(CONSTANTS, const={"limit": value})
    assert caught.value.diagnostics[0].code != "internal"


def test_an_unknown_constant_is_answered_with_the_nearest():
    with pytest.raises(PolicyError, match="did you mean `limit`"):
        Policy.parse(CONSTANTS, const={"limt": 1})


def test_neither_the_cache_nor_a_signoff_takes_an_override_for_the_plain_policy(tmp_path, monkeypatch):
    monkeypatch.setenv("ASPPOLICY_CACHE", str(tmp_path / "cache"))
    path = write(tmp_path / "p.lp", CONSTANTS + "% padding\n" * 600)
    check = "check", path, "--claim", "ok", "--facts", write(tmp_path / "facts.json", json.dumps(CASE))
    assert [run(*check, *flags).exit_code for flags in [(), ("-c", "limit=5")] * 2] == [0, 1, 0, 1]
    assert run("signoff", path, "--by", "Ann").exit_code == 0
    assert run(*check, "--require-signoff").exit_code == 0
    assert run(*check, "--require-signoff", "--const", "limit=500").exit_code == 2


def test_a_server_reloads_with_the_same_options(tmp_path):
    path = write(tmp_path / "own" / "main.lp", MAIN)
    library = write(tmp_path / "lib" / "lib.lp", "#const n = 1.")
    options = load_options([library.parent], {"n": 2})
    settings = ServerSettings(loading=options, workers=1, max_slow=1, max_requests=1, max_body=1)
    loaded = attempt_load(str(path), settings)
    assert {str(library), str(path.parent / "lib.lp")} <= set(loaded.paths)
    assert (
        pickle.loads(loaded.pickled).digest
        == Policy.load(path, include_path=[library.parent], const={"n": 2}).digest
    )
