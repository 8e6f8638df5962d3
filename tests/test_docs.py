"""Runs the examples in the README and the manual, and checks their links and generated files.

Each page gets a scratch folder with a copy of rules/ and translations/.
Its fenced blocks run there in order, by language:

- prolog: if the first line is `% name.lp`, the block is saved under that name, with that line.
  Otherwise it must load as a policy.
- yaml and srg: the first line is `# name.yaml` or `# name.srg`, and the block is saved likewise.
- any language, with a name after it (```csv cases.csv): the block is saved under that name.
- console: each `$ asppolicy ...` or `$ scripts/asppolicy ...` is run, without a shell. What follows it is
  its output, standard error first, in which `...` stands for any text. With `--json`, white space is
  ignored. `$ echo $?` shows the last exit status. A command may go on after a backslash.
- python is executed, and pycon is run as a doctest. A page's blocks share their variables.
- sh and text are not run: they are for commands that install, test or measure, and for diagrams.

Any other language fails the test, so that no example is left out by accident.
"""

import doctest
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from asp_policy import Policy
from bench.grounding import __main__ as study
from tests.commands import run_command

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "rules/README.md", ROOT / "translations/README.md", *MANUAL]
GENERATED = runpy.run_path(str(ROOT / "scripts/generate_docs.py"))["FILES"]
BLOCK = re.compile(r"^```(\w*(?: [\w.-]+)?)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"[%#] ([\w./-]+\.(?:lp|yaml|srg))\n")


def matches(expected, actual):
    pattern = ".*".join(map(re.escape, expected.strip().split("...")))
    return re.fullmatch(pattern, actual.strip(), re.DOTALL) is not None


def run_console(block):
    before, *commands = re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)
    assert commands and not before, f"a console block starts with `$ `:\n{block}"
    status = None
    for entry in commands:
        command, _, expected = entry.partition("\n")
        if command == "echo $?":
            assert str(status) == expected.strip(), block
            continue
        program, *args = shlex.split(command)
        assert program in ("asppolicy", "scripts/asppolicy"), f"cannot run `{command}`"
        process = run_command(*args)
        status, actual = process.returncode, process.stderr + process.stdout
        sides = ["".join(text.split()) if "--json" in args else text for text in (expected, actual)]
        assert matches(*sides), f"`{command}` printed:\n{actual}\nThe page has:\n{expected}"


def run_pycon(block, variables):
    test = doctest.DocTestParser().get_doctest(block, variables, "example", None, 0)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(
        test, out=report.append, clear_globs=False
    )
    assert outcome.attempted and not outcome.failed, "".join(report) or block
    variables.update(test.globs)


def run_page(text):
    variables = {"__name__": "__main__"}
    blocks = BLOCK.findall(text)
    assert 2 * len(blocks) == len(re.findall(r"^ *```", text, re.MULTILINE)), "a fence is indented or open"
    for language, block in blocks:
        if " " in language:
            Path(language.split()[1]).write_text(block, "utf-8")
        elif language in ("prolog", "yaml", "srg") and (named := FILE_NAME.match(block)):
            Path(named[1]).write_text(block, "utf-8")
        elif language == "prolog":
            Policy.parse(block)
        elif language == "console":
            run_console(block)
        elif language == "python":
            exec(block, variables)
        elif language == "pycon":
            run_pycon(block, variables)
        else:
            assert language in ("sh", "text"), f"cannot run this `{language}` block:\n{block}"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for folder in "rules", "translations":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@every_page
def test_examples(page, scratch):
    run_page(page.read_text("utf-8"))


@pytest.mark.parametrize(
    "block",
    [
        "console\n$ asppolicy check rules/travel.lp --claim trip_approved\nvalid: ...",
        "console\n$ asppolicy check rules/travel.lp --claim trip_approved\nopen: ...\n$ echo $?\n0",
        "pycon\n>>> 1 + 1\n3",
        "python\nassert False",
        "yaml\nunnamed: true",
    ],
)
def test_a_wrong_example_fails(block, scratch):
    with pytest.raises(AssertionError):
        run_page(f"```{block}\n```\n")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def exists(target, anchor):
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    assert [link for link in links if not exists(page.parent / (link[0] or page.name), link[1])] == []


@pytest.mark.parametrize("folder", ["asp_policy", "bench", "rules", "scripts", "tests"])
def test_the_pages_that_code_names_exist(folder):
    named = [
        (file.name, path, anchor)
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc"
        for path, anchor in re.findall(
            r"(?<![\w/])(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text("utf-8", errors="replace")
        )
    ]
    assert [(file, path) for file, path, anchor in named if not exists(ROOT / path, anchor)] == []


def test_the_index_lists_every_page():
    index = prose(ROOT / "docs/README.md")
    paths = [page.relative_to(ROOT / "docs").as_posix() for page in MANUAL]
    assert [path for path in paths if f"({path})" not in index] == ["README.md"]


@pytest.mark.parametrize("path", GENERATED)
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text("utf-8") == GENERATED[path](), "run scripts/generate_docs.py"


def test_the_grounding_page_is_current():
    page = study.render(study.read_points(study.FIGURES), study.MACHINE.read_text("utf-8").strip())
    assert study.FOLDER.with_suffix(".md").read_text("utf-8") == page, "run python -m bench.grounding --only"
