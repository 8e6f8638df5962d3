"""`test`, `lint`, `diff` and `profile`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from asp_policy._analysis.diff import diff as compare
from asp_policy._analysis.diff_results import DiffResult
from asp_policy._analysis.findings import LintResult
from asp_policy._analysis.lint import lint as examine
from asp_policy._analysis.lint import unchecked
from asp_policy._base.errors import LimitError, PolicyError, error, printable
from asp_policy._base.files import cannot_write, refuse_existing, write_file
from asp_policy._base.limits import Budget
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import (
    ONCE,
    Printed,
    Session,
    case_options,
    common_options,
    data_flags,
    giving_up,
    loading_flags,
    note,
)
from asp_policy._cli.status_line import StatusLine
from asp_policy._data import require_declared
from asp_policy._model.model import Model
from asp_policy._policy import engine_of
from asp_policy._queries.profile import ProfileResult

if TYPE_CHECKING:
    from asp_policy._analysis.cases.results import Run, TestResult


_OUTCOMES = {"passed": "ok", "failed": "invalid", "undecided": "undecided", "error": "error"}
_LINT_OUTCOMES = {"problems": "invalid", "undecided": "undecided", "clean": "valid"}  # the worst first


@click.command()
@click.argument("paths", metavar="POLICY|FOLDER...", nargs=-1, required=True)
@click.option(
    "--cases", metavar="FILE", help="The case file, if it is not NAME.cases.yaml beside NAME.lp.", **ONCE
)
@click.option("--filter", "-k", "only", metavar="TEXT", help="Run the cases whose names hold TEXT.", **ONCE)
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.", **ONCE)
@click.option("--generate", is_flag=True, help="Propose cases for one policy, and run none.")
@click.option("--output", metavar="FILE", help="With --generate: a new file to write them to.", **ONCE)
@common_options
def test(
    paths: tuple[str, ...],
    cases: str | None,
    only: str | None,
    junit: str | None,
    generate: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Run the cases in NAME.cases.yaml against NAME.lp, or propose some.

    --timeout applies to each case, and with --generate to the whole search.
    """
    if (generate or cases is not None) and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise click.UsageError(f"{'--generate' if generate else '--cases'} takes one policy")
    if generate and (cases, only, junit) != (None, None, None):
        raise click.UsageError("--generate runs no cases, so it takes no --cases, --filter or --junit")
    if output is not None and not generate:
        raise click.UsageError("--output goes with --generate; for a report, use --junit")
    session = Session(**options)
    if generate:
        session.run(lambda: _generate(session, paths[0], output), _too_late, lambda written: written.status)
    else:
        session.run(
            lambda: _run(session, paths, cases, only, junit), _too_late, lambda run: _OUTCOMES[run.status]
        )


def _too_late(reason: str) -> Any:
    return Printed(
        f"# No cases: {reason}", {"status": "undecided", "reason": reason, "format": FORMAT}, "undecided"
    )


def _run(
    session: Session, paths: tuple[str, ...], cases: str | None, only: str | None, junit: str | None
) -> Run:
    from asp_policy._analysis.cases.files import SUFFIX, beside, policy_for, refuse_misnamed
    from asp_policy._analysis.cases.results import Run, safe_lines

    if junit is not None and (junit == cases or junit.endswith((".lp", ".srg", ".yaml"))):
        raise error("usage", f"--junit would overwrite `{junit}`", advice="name a report, such as report.xml")
    policies, untested = [], []
    for path in paths:
        if os.path.isdir(path):
            files = list(_files_under(path))
            for file in files:
                refuse_misnamed(file)
            policies += [policy_for(file) for file in files if file.endswith(SUFFIX)]
            untested += [f for f in files if f.endswith((".lp", ".srg")) and not os.path.lexists(beside(f))]
        else:
            refuse_misnamed(path)
            policies.append(policy_for(path) if path.endswith(SUFFIX) else path)
    distinct = {os.path.abspath(policy): policy for policy in policies}
    models: list[Model] = []
    results = [_test(session, policy, cases, only, models) for policy in distinct.values()]
    if models and len(models) == len(distinct):
        require_declared(data_flags(), models)
    results = [result for result in results if result.cases or result.reason]  # the rest were filtered out
    reason = f"no case has `{only}` in its name" if policies else f"there is no file named *{SUFFIX}"
    run = Run(tuple(results), tuple(untested), None if results else reason)
    for result in results:
        if result.empty == "error":
            note(f"{result.reason}\n")
        for broken in [case for case in result.cases if case.outcome == "error"][:1]:
            note(safe_lines(f"{broken.explanation}\n  in the case at {result.file}:{broken.line}\n"))
    if junit is not None:
        from asp_policy._analysis.cases.results import junit_xml

        _write_report(junit, junit_xml(run))
    return run


def _files_under(folder: str) -> Iterator[str]:
    def refuse(problem: OSError) -> None:
        raise error("file", f"cannot read `{problem.filename}`: {problem.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in sorted(files) if not name.startswith("."))


def _test(
    session: Session, path: str, cases: str | None, only: str | None, models: list[Model]
) -> TestResult:
    """One policy's trouble does not keep the others from being tested. Its model is added to `models`."""
    from asp_policy._analysis.cases.files import beside
    from asp_policy._analysis.cases.results import TestResult
    from asp_policy._analysis.cases.running import run_cases

    session.budget = Budget(session.budget.seconds, session.budget.memory_mb)
    try:
        model, program = session.read(path)
        models.append(model)
        engine = engine_of(session.filled(model, program))
        return run_cases(
            engine, cases, session.budget, lambda case: (only or "").casefold() in case.name.casefold()
        )
    except LimitError as limit:
        reason = limit.diagnostics[0].message
        return TestResult(session.identity(path), cases or beside(path), reason=reason, empty="undecided")
    except PolicyError as problem:
        return TestResult(session.identity(path), cases or beside(path), reason=str(problem), empty="error")


def _generate(session: Session, path: str, output: str | None) -> Printed:
    from asp_policy._analysis.cases.generate import propose

    if output is not None:
        refuse_existing(output)
    proposal = propose(engine_of(session.load(path)), session.budget)
    text = proposal.to_yaml()
    if proposal.unprobed:
        note(f"warning: {proposal.warning()}")
    if output is not None:
        write_file(output, text, new=True)
        text = f"{len(proposal.cases)} cases to confirm are in {output}"
    data = proposal.to_dict()
    return Printed(text.rstrip("\n"), data, data["status"])


def _write_report(path: str, text: str) -> None:
    if os.path.isfile(path) or not os.path.exists(path):
        return write_file(path, text)
    try:  # a device or a pipe, which cannot be replaced
        with open(path, "w", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except OSError as problem:
        raise cannot_write(path, problem) from None


@click.command()
@click.argument("paths", metavar="POLICY", nargs=-1, required=True)
@click.option(
    "--changed", is_flag=True, help="Take any number of files, and lint each policy that one is part of."
)
@common_options
def lint(paths: tuple[str, ...], changed: bool, **options: Any) -> None:
    """Look over all cases for conflicts, faults, and rules and inputs that do nothing."""
    if len(paths) > 1 and not changed:
        raise click.UsageError("more than one file needs --changed")
    session = Session(**options)
    if changed:
        session.run(
            lambda: _lint_changed(session, paths), giving_up("nothing was checked"), lambda r: r.status
        )
    else:
        session.run(
            lambda: _lint(session, paths[0]),
            lambda reason: LintResult(session.identity(paths[0]), (unchecked(reason),)),
            lambda result: _LINT_OUTCOMES[result.status],
        )


def _lint(session: Session, path: str) -> LintResult:
    with StatusLine() as progress:
        return examine(engine_of(session.load(path, warn=False)), session.budget, progress)


def _lint_changed(session: Session, paths: tuple[str, ...]) -> Printed:
    """Each policy has the whole time limit."""
    from asp_policy._editor.projects import policies_with

    limits, folders = session.budget, loading_flags().include_path
    mains = [main for path in paths for main in policies_with(os.path.realpath(path), limits, folders, {})]
    results = {}
    for main in dict.fromkeys(map(os.path.relpath, mains)):
        with Budget(limits.seconds, limits.memory_mb) as session.budget:
            results[main] = _lint(session, main)
    status = min((result.status for result in results.values()), key=[*_LINT_OUTCOMES].index)
    text = "\n\n".join(f"{printable(main)}\n{result}" for main, result in results.items())
    data = {"status": status, "results": {main: r.to_dict() for main, r in results.items()}, "format": FORMAT}
    return Printed(text, data, _LINT_OUTCOMES[status])


@click.command()
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.option(
    "--cases",
    metavar="FILE",
    help="Also report how these cases change: a case file, a decision log, or any file that `batch` reads.",
    **ONCE,
)
@common_options
def diff(old: str, new: str, cases: str | None, **options: Any) -> None:
    """Prove two policies equivalent, or show cases on which they differ."""
    session = Session(**options)

    def query() -> DiffResult:
        before, after = map(engine_of, session.load_all([old, new]))
        source = (
            _logged_facts(cases, {before.model.name, after.model.name}) if cases and _is_log(cases) else cases
        )
        with StatusLine() as progress:
            return compare(before, after, session.budget, source, progress)

    session.run(
        query,
        lambda reason: DiffResult(None, session.identity(old), session.identity(new), reason=reason),
        lambda result: {True: "valid", False: "invalid", None: "undecided"}[result.equivalent],
    )


def _is_log(path: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return stream.read(16) == b"SQLite format 3\0"
    return False


def _logged_facts(path: str, policies: set[str]) -> Iterator[dict[str, Any]]:
    """Of the decisions that were made under one of these names, the oldest first."""
    from asp_policy._log.database import Database, Filter

    with closing(Database(path)) as database:
        decisions = Filter().apply(database, newest_first=False)
        yield from (decision.facts for decision in decisions if decision.policy in policies)


@click.command()
@click.option("--claim", metavar="EXPR", help="The claim to follow. With none, `decide` is.", **ONCE)
@case_options
def profile(claim: str | None, path: str, **options: Any) -> None:
    """Show what each rule costs to ground, and which path a query takes."""
    session = Session(**options)

    def query() -> ProfileResult:
        from asp_policy._queries.profile import profiled

        policy = session.load(path)
        return profiled(engine_of(policy), claim, session.facts(policy), session.given, session.budget)

    session.run(
        query,
        lambda reason: ProfileResult(session.identity(path), claim, reasons=(reason,)),
        lambda result: "ok" if result.finished else "undecided",
    )
