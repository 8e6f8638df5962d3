"""Run with `pytest bench`. Tests assert that the contenders agree; times are only reported, as ratios."""

import pytest

from bench.racing import raced
from bench.report import table

FIGURES = pytest.StashKey[dict]()
RATIOS = pytest.StashKey[dict]()


@pytest.fixture
def figures(request):
    """What this run has measured so far, by the keys that the modules' RATIOS use."""
    stash = request.config.stash
    stash.setdefault(RATIOS, {})[request.module.__name__] = request.module.RATIOS
    return stash.setdefault(FIGURES, {})


@pytest.fixture
def measure(benchmark, figures):
    """Times `function`, records its best round divided by `queries`, and returns its result."""

    def run(key, function, *, rounds, queries=1, warm=False):
        benchmark.group = key[0]
        result = benchmark.pedantic(function, rounds=rounds, warmup_rounds=int(warm))
        if benchmark.stats is not None:
            figures[key] = benchmark.stats.stats.min / queries
        return result

    return run


@pytest.fixture
def race(figures):
    """Records each contender's time under (group, its name), and returns its answers. See `raced`."""

    def run(group, contenders, rounds, **options):
        seconds, answers = raced(contenders, rounds, **options)
        figures.update({(group, name): each for name, each in seconds.items()})
        return answers

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    ratios = [ratio for module in config.stash.get(RATIOS, {}).values() for ratio in module]
    if lines := table(ratios, config.stash.get(FIGURES, {})):
        terminalreporter.section("ratios")
        terminalreporter.write_line("\n".join(lines))
