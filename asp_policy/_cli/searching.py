"""`select`, `solve`, `plan`, `configure` and `suggest`."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event, Thread
from time import monotonic
from typing import Any

import click

from asp_policy._cli.session import ONCE, Printed, Session, case_options, note
from asp_policy._engine import Engine
from asp_policy._model.model import Facts, identity
from asp_policy._policy import engine_of
from asp_policy._queries import search_results
from asp_policy._syntax.spelling import show_exactly

_QUIET_SECONDS = 1

_goal = click.option("--goal", metavar="EXPR", help="What must hold, in the language of claims.", **ONCE)


def _run(
    session: Session, path: str, kind: type[Any], goal: str | None, query: Callable[[Engine, Facts], Any]
) -> None:
    def answer() -> Any:
        policy = session.load(path)
        return query(engine_of(policy), engine_of(policy).reader.read(session.facts(policy), session.budget))

    def cut_short(reason: str) -> Any:
        return kind(
            status="undecided", policy=session.identity(path), goal=goal, given=session.given, reason=reason
        )

    session.run(answer, cut_short, lambda result: str(result.status))


@click.command()
@click.option("--claim", metavar="EXPR", required=True, help="What must be valid.", **ONCE)
@click.option("--vary", metavar="NAME", required=True, help="The input whose values to list.", **ONCE)
@case_options
def select(claim: str, vary: str, path: str, **options: Any) -> None:
    """List every value of an input for which a claim is valid, one a line."""
    session = Session(**options)

    def query() -> search_results.SelectResult:
        from asp_policy._queries.select import selected

        engine = engine_of(policy := session.load(path))
        values = selected(engine, claim, session.facts(policy), vary, session.given, session.budget)
        return search_results.SelectResult("ok", claim, vary, session.given, identity(engine.model), values)

    def cut_short(reason: str) -> search_results.SelectResult:
        if not options["as_json"]:  # on standard output, it would pass for a value
            note(f"undecided: {reason}")
        policy = session.identity(path)
        return search_results.SelectResult("undecided", claim, vary, session.given, policy, reason=reason)

    def printed(result: search_results.SelectResult) -> Printed:
        return Printed(str(result) if result.values else "", result.to_dict(), result.status)

    session.run(lambda: printed(query()), lambda why: printed(cut_short(why)), lambda result: result.status)


class _SearchProgress:
    """Shows the latest news on standard error about once a second, so a quick search says nothing."""

    def __init__(self) -> None:
        self._news = ""
        self._done = Event()
        self._thread = Thread(target=self._show, daemon=True)

    def __enter__(self) -> Callable[[str], None]:
        self._thread.start()
        return lambda news: setattr(self, "_news", news)

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _show(self) -> None:
        started, shown = monotonic(), ""
        while not self._done.wait(_QUIET_SECONDS):
            if self._news != shown:
                shown = self._news
                note(f"{monotonic() - started:.0f} s: {shown}")


@click.command()
@_goal
@click.option(
    "--vary", metavar="NAME", multiple=True, help="An input, or a cell, that the solver may choose."
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="How many solutions; 0 is all.",
)
@case_options
def solve(goal: str | None, vary: tuple[str, ...], limit: int, path: str, **options: Any) -> None:
    """Find the best outputs, and inputs, that meet the rules and a goal."""
    from asp_policy._queries.solve import solve

    session = Session(**options)

    def query(engine: Engine, facts: Facts) -> search_results.SolveResult:
        with _SearchProgress() as tell:

            def progress(best: search_results.Solution) -> None:
                tell(f"the best so far costs {', '.join(map(show_exactly, best.cost))}")

            return solve(engine, facts, goal, session.given, vary, limit, session.budget, progress)

    _run(session, path, search_results.SolveResult, goal, query)


@click.command()
@_goal
@click.option(
    "--horizon",
    metavar="NAME",
    default="horizon",
    show_default=True,
    help="The input or constant that grows.",
)
@click.option(
    "--actions", metavar="NAME", help="The output that lists the actions, if there are several.", **ONCE
)
@case_options
def plan(goal: str | None, horizon: str, actions: str | None, path: str, **options: Any) -> None:
    """Find the shortest sequence of steps that meets the rules and a goal."""
    from asp_policy._queries.plan import plan

    session = Session(**options)

    def query(engine: Engine, facts: Facts) -> search_results.PlanResult:
        with _SearchProgress() as tell:

            def progress(length: int) -> None:
                tell(f"there is no plan of length {length} or less")

            return plan(engine, facts, goal, session.given, horizon, actions, session.budget, progress)

    _run(session, path, search_results.PlanResult, goal, query)


@click.command()
@_goal
@case_options
def configure(goal: str | None, path: str, **options: Any) -> None:
    """Show what the choices so far, given as the goal, leave possible, force or rule out."""
    from asp_policy._queries.configure import configure

    session = Session(**options)
    _run(
        session,
        path,
        search_results.ConfigureResult,
        goal,
        lambda engine, facts: configure(engine, facts, goal, session.given, session.budget),
    )


@click.command()
@click.option("--claim", metavar="EXPR", required=True, help="What should become valid.", **ONCE)
@click.option(
    "--vary", metavar="NAME", multiple=True, required=True, help="A fact, or a cell, that may change."
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    help="How many suggestions; 0 is all.",
)
@case_options
def suggest(claim: str, vary: tuple[str, ...], limit: int, path: str, **options: Any) -> None:
    """Find the fewest and smallest changes to the facts that make a claim valid."""
    from asp_policy._queries.suggest import suggest

    session = Session(**options)
    _run(
        session,
        path,
        search_results.SuggestResult,
        claim,
        lambda engine, facts: suggest(engine, facts, claim, session.given, vary, limit, session.budget),
    )
