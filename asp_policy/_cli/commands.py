"""The group of commands. Each is imported only when it is run, so that none slows the start of another."""

from __future__ import annotations

import atexit
import gc
from importlib import import_module
from keyword import iskeyword

import click

from asp_policy._base.errors import nearest
from asp_policy._base.limits import collector_paused

_COMMANDS = {
    "judging": "check decide why batch",
    "searching": "select solve configure plan suggest",
    "testing": "test lint diff profile",
    "authoring": "translate import review amend signoff upgrade",
    "prose": "verify answer follows",
    "interviewing": "interview replay",
    "drawing": "graph convert",
    "serving": "serve mcp log",
    "editing": "fmt lsp types",
    "starting": "init completion",
}
_MODULES = {name: module for module, names in _COMMANDS.items() for name in names.split()}

_SECTIONS = {
    "Start": ["init", "completion"],
    "Judge cases": ["check", "decide", "why", "interview", "replay", "batch"],
    "Find cases": ["select", "solve", "configure", "plan", "suggest"],
    "Judge prose": ["verify", "answer", "follows"],
    "Make a policy": ["translate", "import", "convert", "review", "amend", "signoff", "upgrade"],
    "Edit a policy": ["fmt", "lsp"],
    "Examine a policy": ["test", "lint", "diff", "graph", "profile"],
    "Run in production": ["types", "serve", "mcp", "log"],
}


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        with collector_paused():
            module = import_module(f"asp_policy._cli.{_MODULES[name]}")
            # What exists now lives until the process ends, so no collection need look at it.
            gc.freeze()
        command: click.Command = getattr(module, f"{name}_" if iskeyword(name) else name)
        if context.resilient_parsing:
            import_module("asp_policy._cli.starting").add_completions(command)
        return command

    def resolve_command(
        self, context: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in _MODULES
            and not context.resilient_parsing
            and (advice := nearest(args[0], _MODULES))
        ):
            context.fail(f"No such command {args[0]!r}; {advice}")
        return super().resolve_command(context, args)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [(name, self.get_command(context, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", c.get_short_help_str(200)) for name, c in commands if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="asppolicy", message="asppolicy %(version)s")
def main() -> None:
    """Judge cases against a policy that is written as a clingo program or in srg-lang.

    \b
    Exit status: 0 yes, 1 no, 2 error, 3 needs facts, 4 inconsistent, 5 undecided.
    """
    atexit.register(gc.freeze)  # which spares the last collection
