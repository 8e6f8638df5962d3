"""Which files an upgrade writes, and how."""

import codecs
import json
import os

import pytest

from asp_policy import Policy, PolicyError, upgrade
from tests.commands import run_command

HEAD = '%@ input cost: decimal(2) 0.. "Combien, déjà?"\n%@ output large: bool\n'
OLD = HEAD + "large :- cost(C), C > 1000 * 100.  % à voir\n"
NEW = OLD.replace("decimal", "number").replace(" * 100", "")
MAIN = HEAD + '#include "lib/limits.lp".\nlarge :- cost(C), limit(L), C > L.\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder / next(iter(files))


def contents(folder):
    return {str(path): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def has_limit(path, limit):
    policy = Policy.load(path)
    return [policy.verdict("large", {"cost": f"{limit}{more}"}) for more in ("", ".01")] == [
        "invalid",
        "valid",
    ]


def run(*arguments):
    return run_command("upgrade", *arguments)


def test_the_command_upgrades_once(tmp_path):
    path = write(tmp_path, {"policy.lp": OLD})
    first, second = run(path), run(path, "--json")
    assert (first.returncode, second.returncode, path.read_text("utf-8")) == (0, 0, NEW)
    assert first.stdout == f"upgraded: policy\n  wrote {path}\n"
    identity = {"name": "policy", "digest": Policy.load(path).digest}
    expected = {"policy": identity, "changed": False, "files": [], "notes": [], "format": 1}
    assert json.loads(second.stdout) == expected


def test_a_refusal_quotes_the_authors_own_line(tmp_path):
    path = write(tmp_path, {"policy.lp": OLD + "%@ output Fee: decimal(2) 0..5\n"})
    before, process = contents(tmp_path), run(path)
    assert (process.returncode, contents(tmp_path)) == (2, before)
    assert "%@ output Fee: decimal(2) 0..5" in process.stderr


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n", 1).encode("cp1252") + b"\x1a",
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.rstrip().encode("utf-32"),
    ],
)
def test_the_encoding_and_the_newlines_stay(tmp_path, encode):
    (path := tmp_path / "policy.lp").write_bytes(encode(OLD))
    upgrade(path)
    assert path.read_bytes() == encode(NEW)


def test_a_type_may_run_over_lines(tmp_path):
    old = (
        "%@ input rows: table(a: decimal( % places\n%@   2) -1.5..3, b: decimal(3))\n%@ output x: bool\nx.\n"
    )
    upgrade(path := write(tmp_path, {"policy.lp": old}))
    assert path.read_text() == old.replace("decimal", "number")


def test_included_files_are_upgraded(tmp_path):
    upgrade(path := write(tmp_path, {"policy.lp": MAIN, "lib/limits.lp": "limit(50000).\n"}))
    assert (tmp_path / "lib/limits.lp").read_text() == "limit(500).\n" and has_limit(path, 500)


def test_a_helper_that_another_policy_reads_keeps_its_value(tmp_path):
    path = write(tmp_path, {"a.lp": MAIN, "b.lp": MAIN, "lib/limits.lp": "limit(50000).\n"})
    assert upgrade(path).files == (str(path),)
    upgrade(tmp_path / "b.lp")
    assert has_limit(path, 500) and has_limit(tmp_path / "b.lp", 500)


@pytest.mark.parametrize("named", ["a.lp", "lib/cost.lp"])
def test_policies_that_share_a_decimal_are_upgraded_together(tmp_path, named):
    rule = '%@ output large: bool\n#include "lib/cost.lp".\nlarge :- cost(C), C > {}.\n'
    files = {"a.lp": rule.format(100), "b.lp": rule.format(700), "lib/cost.lp": "%@ input cost: decimal(2)\n"}
    write(tmp_path, files)
    assert "b.lp is upgraded too" in str(upgrade(tmp_path / named))
    assert has_limit(tmp_path / "a.lp", 1) and has_limit(tmp_path / "b.lp", 7)


def test_a_failure_to_write_one_file_changes_none(tmp_path, monkeypatch):
    path = write(tmp_path, {"policy.lp": MAIN, "lib/limits.lp": "limit(50000).\n"})
    before, replace = contents(tmp_path), os.replace

    def full(source, target):
        if target.endswith("limits.lp"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(PolicyError, match="no space"):
        upgrade(path)
    assert contents(tmp_path) == before


def test_an_output_leaves_the_old_files_alone(tmp_path):
    path = write(tmp_path, {"policy.lp": MAIN, "lib/limits.lp": "limit(50000).\n"})
    before = contents(tmp_path)
    (tmp_path / "new").mkdir()
    for output in tmp_path / "beside.lp", tmp_path / "new" / "policy.lp":
        upgrade(path, output)
        assert has_limit(output, 500) and upgrade(path, output).files == ()
    assert before.items() <= contents(tmp_path).items()


def test_an_output_cannot_share_a_file_that_must_change(tmp_path):
    path = write(tmp_path, {"policy.lp": '#include "rest.lp".\n', "rest.lp": OLD})
    with pytest.raises(PolicyError, match="must change too"):
        upgrade(path, tmp_path / "new.lp")


def test_an_output_overwrites_nothing(tmp_path):
    path = write(tmp_path, {"policy.lp": OLD, "mine.lp": "mine."})
    with pytest.raises(PolicyError, match="exists already"):
        upgrade(path, tmp_path / "mine.lp")


def test_what_needs_no_change_is_copied(tmp_path):
    assert not upgrade(write(tmp_path, {"policy.lp": NEW}), tmp_path / "copy.lp").changed
    assert (tmp_path / "copy.lp").read_text("utf-8") == NEW
