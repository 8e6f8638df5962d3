"""Policies on disk, and what they include."""

import re
from pathlib import Path

import pytest

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.loading import load_model
from tests.model.policy_support import assert_refused, marked, read

OUTSIDE = "move the file into or below the policy's folder, or name its folder with --include-path"
EXAMPLES = re.findall(
    r"```prolog\n(.*?)```",
    (Path(__file__).parents[2] / "docs/reference/language.md").read_text("utf-8"),
    re.DOTALL,
)


def load(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_model(folder / "main.lp", Budget())


def refusal(folder, files):
    with pytest.raises(PolicyError) as raised:
        load(folder, files)
    (found,) = raised.value.diagnostics
    return found


def test_an_included_file_is_its_own_naming_scope(tmp_path):
    model = load(
        tmp_path,
        {
            "main.lp": '%@ rule outer\na :- i.\n#include "lib/one.lp".\nb :- a.\n#include "lib\\\\two.lp".',
            "lib/one.lp": 'c :- a.\n#include "two.lp". #include "../main.lp".\n'
            "%@ input i: bool\n%@ rule inner\nd :- c.",
            "lib/two.lp": "e :- a.",
        },
    )
    assert [(s.head.name, model.rules[s.rule].name) for s in model.statements] == [
        ("a", "outer"),
        ("c", "line_1"),
        ("e", "line_1_2"),
        ("d", "inner"),
        ("b", "outer"),
    ]
    assert (model.name, model.file, list(model.inputs)) == ("main", str(tmp_path / "main.lp"), ["i"])
    assert model.rules[2].span.file == str(tmp_path / "lib" / "two.lp")


def test_the_digest_follows_the_text_alone(tmp_path):
    main = '% é\n#include "x.lp".\n'
    digest = load(tmp_path / "a", {"main.lp": main, "x.lp": "a.\n"}).digest
    windows = {"main.lp": main.replace("\n", "\r\n").encode("utf-16"), "x.lp": b"\xef\xbb\xbfa.\r\n"}
    assert re.fullmatch("sha256:[0-9a-f]{64}", digest)
    assert load(tmp_path / "b", windows).digest == digest
    assert load(tmp_path / "c", {"main.lp": main, "x.lp": "b.\n"}).digest != digest
    assert load(tmp_path / "d", {"main.lp": "a.\n"}).digest == read("a.\r\n").digest


@pytest.mark.parametrize(
    ("statement", "message", "advice"),
    [
        ('#include «"../policy2/x.lp"».', "`../policy2/x.lp` is outside the policy's folder", OUTSIDE),
        (
            '#include «"rate.lp"».',
            "cannot include `rate.lp`: there is no such file",
            "did you mean `rates.lp`?",
        ),
        (
            "#include «<incmode>».",
            "`#include <incmode>` is not supported",
            'only files can be included: `#include "file.lp".`',
        ),
        (
            'a «#include» "rates.lp".',
            "this `#include` names no file",
            'write `#include "file.lp".`, for a file in or below the policy\'s folder',
        ),
    ],
)
def test_bad_includes(tmp_path, statement, message, advice):
    files = {"main.lp": re.sub("[«»]", "", statement), "rates.lp": "", "../policy2/x.lp": "a."}
    assert marked(refusal(tmp_path / "policy", files)) == (message, advice, f"1: {statement}")


def test_a_link_does_not_lead_out_of_the_folder(tmp_path):
    (tmp_path / "policy").mkdir()
    (tmp_path / "policy/link.lp").symlink_to(tmp_path / "x.lp")
    found = refusal(tmp_path / "policy", {"main.lp": '#include "link.lp".', "../x.lp": "a."})
    assert marked(found) == ("`link.lp` is outside the policy's folder", OUTSIDE, '1: #include «"link.lp"».')


def test_a_linked_policy_includes_from_its_real_folder(tmp_path):
    (tmp_path / "main.lp").symlink_to(tmp_path / "real/main.lp")
    model = load(tmp_path, {"real/main.lp": '#include "x.lp".', "real/x.lp": "a."})
    assert list(model.outputs) == ["a"]


def test_includes_nest_only_so_deep(tmp_path):
    files = {f"{i}.lp": f'#include "{i + 1}.lp".' for i in range(60)} | {"main.lp": '#include "0.lp".'}
    assert marked(refusal(tmp_path, files)) == (
        "includes are nested more than 50 deep",
        "include the files from the main policy",
        '1: #include «"50.lp"».',
    )


def test_an_error_names_the_included_file(tmp_path):
    found = refusal(tmp_path, {"main.lp": '#include "x.lp".', "x.lp": "\na b."})
    assert (found.span.file, marked(found)[2]) == (str(tmp_path / "x.lp"), "2: a «b».")


def test_only_the_main_file_names_the_policy_and_its_timezone(tmp_path):
    files = {
        "x.lp": '%@ policy other timezone "UTC"',
        "main.lp": '%@ policy own timezone "UTC"\n#include "x.lp".',
    }
    assert load(tmp_path, files).name == "own"
    assert marked(refusal(tmp_path, {"main.lp": '#include "x.lp".'})) == (
        "an included file cannot set the policy's `timezone`",
        'add `timezone "UTC"` to the main file\'s `policy` line, above the `#include`',
        '1: %@ policy «other» timezone "UTC"',
    )


def test_text_cannot_include():
    message = "a policy that is given as text cannot include a file"
    assert_refused(
        '#include «"x.lp"».', message, "load the policy from a file, or paste the included text in"
    )


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[:30])
def test_the_reference_examples_load(example):
    model = read(example)
    assert model.statements
    assert model.warnings == ()
