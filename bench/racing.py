"""Timing that other work on the machine disturbs little: CPU time, in turns, and the best round of each."""

import gc
import os
import time


def cpu_seconds():
    """Of all this process's threads, and of its finished children."""
    if os.name == "nt":  # where CPU time moves in steps of 16 ms
        return time.perf_counter()
    import resource

    # Under a limit on CPU time, as in the grounding study, `process_time` would move in whole ticks.
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def raced(contenders, rounds, most=None):
    """Each contender's CPU time for one case, and its answers to the cases of all rounds.

    `contenders` are functions of a case, by name. The first round warms them up, and is not timed.
    `most` limits a slow contender to the first cases of each round. Contenders named "Cedar: one way" and
    "Cedar: another" are variants, and the faster gives the time of "Cedar".
    """
    seconds, answers = {}, {name: [] for name in contenders}
    for number, cases in enumerate(rounds):
        for name in reversed(contenders) if number % 2 else contenders:
            function, own = contenders[name], cases[: (most or {}).get(name)]
            # Or one contender would pay for the collector's walk over another's objects.
            gc.freeze()
            started = cpu_seconds()
            results = [function(case) for case in own]
            each = (cpu_seconds() - started) / len(own)
            gc.unfreeze()
            answers[name] += results
            if number:
                peer = name.partition(":")[0]
                seconds[peer] = min(each, seconds.get(peer, each))
    return seconds, answers


def as_verdicts(answers):
    """Peers that know nothing of unknowns answer with a boolean."""
    return [("valid" if answer else "invalid") if type(answer) is bool else answer for answer in answers]
