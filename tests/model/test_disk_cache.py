"""The command line's disk cache never changes an answer."""

import json
import os
import pickle
import subprocess
import sys

import pytest
from click.testing import CliRunner

from asp_policy._cli import main
from asp_policy._model import disk_cache as stored

MAIN = '%@ input cost: int\n%@ output ok: bool\n#include "limit.lp".\nok :- cost(C), limit(L), C <= L.\n'
ARGUMENTS = ["check", "policy.lp", "--claim", "ok", "--set", "cost=5", "--json"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASPPOLICY_CACHE", str(tmp_path / "cache"))
    (tmp_path / "policy.lp").write_text(MAIN)
    (tmp_path / "limit.lp").write_text("limit(5).")
    return tmp_path / "cache"


@pytest.fixture
def readings(monkeypatch):
    files, read = [], stored.read_model
    monkeypatch.setattr(stored, "read_model", lambda *args: files.append(args[0].file) or read(*args))
    return files


def check():
    return json.loads(CliRunner().invoke(main, ARGUMENTS).stdout)


def test_fractions_and_exact_division_are_kept(cache, readings):
    (cache.parent / "limit.lp").write_text("limit(L) :- L = 11 / 2.0 - 0.5.")
    assert check() == check() and check()["verdict"] == "valid"
    assert len(readings) == 1


def test_the_second_run_reads_no_rules(cache, readings):
    assert check() == check() and check()["verdict"] == "valid"
    assert len(readings) == 1


@pytest.mark.parametrize(("file", "old", "new"), [("policy.lp", "<=", "> "), ("limit.lp", "5", "4")])
def test_an_edit_that_keeps_size_and_time_is_seen(cache, file, old, new):
    check()
    path = cache.parent / file
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check()["verdict"] == "invalid"


def test_another_version_does_not_use_it(cache, readings, monkeypatch):
    check()
    monkeypatch.setattr(stored.clingo, "__version__", "next")
    check()
    assert len(readings) == 2


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-9], lambda d: d.replace(b"<=", b">="), lambda d: b"\0" * len(d)]
)
def test_a_damaged_entry_is_replaced(cache, readings, damage):
    expected = check()
    [entry] = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert check() == expected == check()
    assert len(readings) == 2


def test_the_entry_of_another_policy_is_not_taken(cache):
    check()
    [first] = cache.iterdir()
    (cache.parent / "limit.lp").write_text("limit(4).")
    check()
    [second] = set(cache.iterdir()) - {first}
    second.write_bytes(first.read_bytes())
    assert check()["verdict"] == "invalid"


def test_an_entry_calls_nothing(cache):
    class Maker:
        def __reduce__(self):
            return os.mkdir, ("made",)

    check()
    [entry] = cache.iterdir()
    payload = pickle.dumps(Maker())
    entry.write_bytes(stored._checksum(str(entry), payload) + payload)
    assert check()["verdict"] == "valid" and not os.path.exists("made")


@pytest.mark.parametrize("trouble", ["off", "a file", "shared"])
def test_without_a_private_folder_there_is_no_cache(cache, readings, monkeypatch, trouble):
    if trouble == "off":
        monkeypatch.setenv("ASPPOLICY_CACHE", "off")
    elif trouble == "a file":
        cache.write_text("")
    else:
        cache.mkdir()
        cache.chmod(0o777)
    assert check()["verdict"] == check()["verdict"] == "valid"
    assert len(readings) == 2


def test_old_entries_go_and_other_files_stay(cache, monkeypatch):
    monkeypatch.setattr(stored, "_MOST_FILES", 2)
    cache.mkdir(0o700)
    (cache / "notes.program").write_text("mine")
    for limit in range(4):
        (cache.parent / "limit.lp").write_text(f"limit({limit}).")
        check()
    assert len(list(cache.iterdir())) == 3 and (cache / "notes.program").exists()


def test_processes_that_write_at_once_agree(cache, readings):
    command = [sys.executable, "-m", "asp_policy", *ARGUMENTS]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(process.communicate()[0]) for process in processes] == [check()] * 3
    assert readings == [] and len(list(cache.iterdir())) == 1
