"""The language server, as a process that an editor talks to."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from asp_policy import Policy
from tests.commands import run_command
from tests.editor.client import Client, Refused, applied, position

ROOT = Path(__file__).parents[2]
MAIN = """\
%@ input tier: enum(gold, basic) "Which tier?"
%@ input note: string
%@ input items: table(price: money(EUR) 0.., kind: enum(meal, taxi)) "What was bought?"
%@ output allowed: bool "It is allowed."
%@ helper refused "the claim is refused"
#const cap = 100.
#include "parts/limits.lp".
%@ rule otherwise "The rest is allowed."
allowed :- note(N), N != "😀\u2028😀", not refused, items_row(1).
"""
PART = """\
%@ rule dear "Dear items are refused."
refused :- items_price(R, P), items_kind(R, meal), P > cap, not limit(gold, P).
refused :- items(_, P, _), limit(L), P > L.
limit(500) :- tier(basic).
limit(gold, 120) :- tier(gold).
"""


@pytest.fixture(scope="module")
def server():
    with Client() as client:
        yield client


@pytest.fixture
def client(server):
    yield server
    for path in [*server.texts]:
        server.close(path)


@pytest.fixture
def main(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/limits.lp").write_text(PART, "utf-8")
    (tmp_path / "main é.lp").write_text(MAIN, "utf-8")
    return tmp_path / "main é.lp"


@pytest.fixture
def part(main):
    return main.parent / "parts/limits.lp"


def after(edit, *paths):
    return [applied(path.read_text("utf-8"), edit["changes"].get(path.as_uri(), [])) for path in paths]


def test_a_slip_after_an_emoji_is_marked_and_mended(client, main):
    assert client.edit(main) == []
    (found,) = client.edit(main, text := MAIN.replace("not refused", "not refusd"))
    assert found["range"] == {"start": position(text, "|refusd"), "end": position(text, "refusd|")}
    (action,) = client.ask("codeAction", main, range=found["range"], context={"diagnostics": [found]})
    assert applied(text, action["edit"]["changes"][main.as_uri()]) == MAIN
    assert client.edit(main, MAIN.replace("\n", "\r\n")) == []


def test_an_included_file_is_checked_within_its_policy(client, main, part):
    assert client.edit(part) == []
    assert client.edit(part, PART.replace("refused :-", "rejected :-")) == []
    assert {found["code"] for found in client.diagnostics(main)} == {"underived"}
    client.close(part)
    assert client.diagnostics(main) == []


@pytest.mark.parametrize(
    ("marker", "new", "pattern"),
    [
        ("|refused :-", "barred", r"(?<!is )(?<!are )refused"),
        ("|limit(L)", "most", r"limit(?=\((L|500)\))"),
        ("|items_price", "lines", r"(?<!Dear )items"),
        ("items_pr|ice", "cost", "price"),
        ("> c|ap", "ceiling", "cap"),
        ("tier(|gold)", "premium", "gold"),
        ("limit(|L)", "Most", r"\bL\b"),
        ("rule |dear", "costly", "dear"),
    ],
)
def test_rename_from_an_included_file(client, main, part, marker, new, pattern):
    client.edit(part)
    edit = client.ask("rename", part, marker, newName=new)
    assert after(edit, main, part) == [re.sub(pattern, new, text) for text in (MAIN, PART)]


def test_rename_reaches_every_policy_that_shares_the_file(client, main, part):
    (other := main.with_name("other.lp")).write_text(MAIN, "utf-8")
    (apart := main.with_name("apart.lp")).write_text("refused.\n")
    client.edit(main)
    edit = client.ask("rename", main, "not |refused", newName="barred")
    assert set(edit["changes"]) == {path.as_uri() for path in (main, part, other)}
    assert after(edit, apart) == ["refused.\n"]


@pytest.mark.parametrize(
    ("more", "marker", "new", "cause"),
    [
        ("", "|refused :-", "allowed", "clash"),
        ("", "limit(|L)", "P", "clash"),
        ("", "tier(|gold)", "cap", "clash"),
        ("", "|limit(gold, P)", "items_kind", "clash"),
        ("", "items_pr|ice", "row", "clash"),
        ("", "|refused :-", "Refused", "small letter"),
        ("", "|refused :-", "not", "keyword"),
        ("x :- refused,", "|refused :-", "barred", "limits.lp:6, which cannot be read"),
        ("x :- items_kind(", "|items(", "lines", "cannot be read"),
        ("limit(1; gold, 2).", "|limit(L)", "most", "two arities"),
    ],
)
def test_a_rename_that_could_change_the_meaning_is_refused(client, part, more, marker, new, cause):
    client.edit(part, PART + more)
    with pytest.raises(Refused, match=cause):
        client.ask("rename", part, marker, newName=new)


def test_a_refusal_is_not_logged_as_a_failure(part, capfd):
    with Client() as client:
        client.edit(part)
        with pytest.raises(Refused, match="keyword"):
            client.ask("rename", part, "|refused :-", newName="not")
    assert "Traceback" not in capfd.readouterr().err


def test_hover_definition_references_and_outline(client, main, part):
    client.edit(main)
    client.edit(part)

    def hover(path, marker):
        return client.ask("hover", path, marker)["contents"]["value"].split("\n\n")

    def starts(locations):
        return [(Path(found["uri"]).name[:4], found["range"]["start"]["line"]) for found in locations]

    assert hover(part, "ti|er(gold)") == ["input tier: enum(gold, basic)", "Which tier?"]
    assert hover(part, "items_pr|ice")[0] == "column price: money(EUR) 0.., of input items"
    assert hover(part, "|P > cap") == ["P: an argument of column price: money(EUR) 0.., of input items"]
    assert hover(part, "> |cap") == ["#const cap = 100."]
    assert hover(main, "items_ro|w")[1] == "What was bought?"
    assert hover(main, "not r|efused")[1:] == ["the claim is refused", "rule dear: Dear items are refused."]
    assert starts(client.ask("definition", main, "not |refused")) == [("main", 4), ("limi", 1), ("limi", 2)]
    assert starts(client.ask("definition", part, "|limit(L)")) == [("limi", 3)]
    found = client.ask("references", main, "|items:", context={"includeDeclaration": False})
    assert starts(found) == [("main", 8), ("limi", 1), ("limi", 1), ("limi", 2)]
    outline = client.ask("documentSymbol", main)
    assert [each["name"] for each in outline] == [
        "tier",
        "note",
        "items",
        "allowed",
        "refused",
        "cap",
        "otherwise",
    ]
    assert outline[-1]["range"]["end"] == position(MAIN, "(1).|")


@pytest.mark.parametrize(
    ("typed", "first", "among"),
    [
        ("x :- tier(", "gold", "basic"),
        ("x :- items_kind(Row, ", "meal", "taxi"),
        ("x(Total) :- ite", "Total", "items_price"),
        ("x :- A = @", None, "round"),
        ("x :- #", None, "sum"),
        ("%@ ", "policy", "data"),
        ("%@ input x: ", "bool", "money"),
    ],
)
def test_completion(client, part, typed, first, among):
    client.edit(part, PART + typed)
    end = {"line": PART.count("\n"), "character": len(typed)}
    labels = [item["label"] for item in client.ask("completion", part, position=end)]
    assert among in labels and first in (None, labels[0])


def test_formatting(client, main):
    options = {"tabSize": 2, "insertSpaces": True}
    client.edit(main, text := "\n" + MAIN.replace(" :- ", ":-").rstrip())
    assert applied(text, client.ask("formatting", main, options=options)) == MAIN
    main.write_text(text, "utf-8")
    assert run_command("signoff", main, "--by", "owner_1").returncode == 0
    with pytest.raises(Refused, match="would void the sign-off"):
        client.ask("formatting", main, options=options)
    client.edit(main, "a:-(")
    assert client.ask("formatting", main, options=options) == []


def test_lint_follows_a_save_and_goes_with_the_next_edit(client, tmp_path):
    path, text = tmp_path / "dead.lp", "%@ input a: bool\n%@ output b: bool\nb :- a.\nb :- a, not a.\n"
    assert client.edit(path, text) == []
    client.save(path)
    client.progress("end")
    assert client.diagnostics(path) == []
    (found,) = client.diagnostics(path)
    assert (found["code"], found["range"]["start"]["line"]) == ("dead-rule", 3)
    assert client.edit(path, "\n" + text) == []


@pytest.mark.parametrize("how", ["edit", "cancel"])
def test_lint_can_be_stopped(client, tmp_path, how):
    client.edit(path := tmp_path / "endless.lp", "%@ output b: bool\nn(0). n(X + 1) :- n(X). b :- n(-1).\n")
    client.save(path)
    token = client.progress("begin")
    assert client.ask("hover", path, "output |b")
    assert len(psutil.Process(client.process.pid).children()) == 1
    if how == "edit":
        client.edit(path, "a.")
    else:
        client.notify("window/workDoneProgress/cancel", token=token)
    assert client.progress("end") == token
    assert psutil.Process(client.process.pid).children() == []


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_neovim_with_the_set_up_in_the_manual(main, part, tmp_path):
    page = (ROOT / "docs/how-to/editor.md").read_text("utf-8")
    (plugin := tmp_path / "config/nvim/plugin").mkdir(parents=True)
    (plugin / "asppolicy.lua").write_text(re.search(r"```lua \S+\n(.*?)```", page, re.DOTALL)[1])
    main.write_text(MAIN.replace("not refused", "not refusd"), "utf-8")
    environment = {
        f"XDG_{name.upper()}_HOME": str(tmp_path / name) for name in ("config", "cache", "data", "state")
    }
    environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    script = Path(__file__).with_name("session.lua")
    command = ["nvim", "--headless", "-n", main, "-S", script]
    done = subprocess.run(
        command, env=os.environ | environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == b"refusd"
    assert "not barred, items_row" in main.read_text("utf-8")
    assert part.read_text("utf-8") == PART.replace("refused :-", "barred :-")
    assert Policy.load(main).warnings == ()
