"""Runs `asppolicy` in this process. A new interpreter takes longer to start than most commands do to run."""

from contextlib import chdir
from subprocess import CompletedProcess

from click.testing import CliRunner

from asp_policy._cli import main


def run_command(*arguments, stdin="", cwd="."):
    arguments = [*map(str, arguments)]
    with chdir(cwd):
        result = CliRunner().invoke(main, arguments, stdin, prog_name="asppolicy", catch_exceptions=False)
    return CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)
