"""Runs the three studies, on the recorded replies or with a model of your own."""

import sys
from collections import Counter
from contextlib import nullcontext, suppress
from functools import partial

import click

from asp_policy import answer, verify
from asp_policy._cli.models import model_options
from asp_policy._llm.requests import Meter, Usage
from asp_policy._policy import engine_of
from asp_policy._verify.conversation import Conversation, read_turns
from asp_policy._verify.reading import read
from asp_policy._verify.round_trip import Paraphrases
from bench.answers.dataset import RECORDING, items, policy, questions
from bench.answers.spoiling import Study
from bench.relay import Pending, Relay, relay_options

READINGS = 3
VERDICTS = ("valid", "invalid", "open", "undecided", "inconsistent")


def each_done(client, work, subjects):
    """The subjects whose replies are all in, with their results."""
    done = []
    for name, subject in subjects:
        with suppress(Pending), client.about(name) if isinstance(client, Relay) else nullcontext():
            done.append((subject, work(subject)))
    return done


def cost(results):
    usage, count = sum((result.usage for result in results), Usage()), len(results) or 1
    tokens = f"{usage.sent // count:,} tokens in and {usage.output_tokens // count:,} out"
    return f"On average {(usage.calls + usage.replayed) / count:.1f} calls, {tokens}."


def verifying(client, chosen, shown):
    def run(item):
        options = {"history": item.history, "client": client, "readings": READINGS, "trim": False}
        return verify(policy(item.policy), item.question, item.answer, item.facts, **options)

    done = each_done(client, run, [(item.id, item) for item in chosen])
    counts = Counter((item.half, item.label, result.verdict) for item, result in done)
    yield f"verify: {len(done)} of {len(chosen)} answers. {cost([result for _, result in done])}"
    yield f"{'half':10}{'label':12}{'answers':>8}" + "".join(f"{verdict:>14}" for verdict in VERDICTS)
    for half, label in sorted({key[:2] for key in counts}):
        row = [counts[half, label, verdict] for verdict in VERDICTS]
        yield f"{half:10}{label:12}{sum(row):8}" + "".join(f"{count:14}" for count in row)
    for item, result in done:
        if item.half in shown and bool(result) != (item.label == "valid"):
            yield f"\n--- {item.id}, labelled {item.label}\n{result}"


def spoiling(client, chosen, shown):
    tried, passed, escapes = Counter(), Counter(), []

    def run(item):
        study = Study(item, client, READINGS)
        for kind, reading in study.spoils().items():
            for position in *range(READINGS), None:
                way = "all alike" if position is None else "one reading"
                with suppress(Pending):
                    passes = study.passes(reading, position)
                    tried[way, kind] += 1
                    passed[way, kind] += passes
                    escapes.extend([f"{item.id}: {kind}, {way}"] * (passes and item.half in shown))

    wrong = [(item.id, item) for item in chosen if item.label != "valid"]
    yield f"spoiling: {len(each_done(client, run, wrong))} of {len(wrong)} answers that must not pass."
    for way in "one reading", "all alike":
        keys = sorted(key for key in tried if key[0] == way)
        yield f"{way}: {sum(passed[key] for key in keys)} of {sum(tried[key] for key in keys)} pass"
        yield from (f"  {key[1]}: {passed[key]} of {tried[key]}" for key in keys)
    yield from escapes


def answering(client, only):
    def run(each):
        return answer(policy(each["policy"]), each["question"], each.get("facts"), client=client)

    def is_right(each, result):
        last = result.attempts[-1]
        return policy(each["policy"]).verdict(each["convey"], last.facts, last.given) == "valid"

    chosen = [(each["id"], each) for each in questions() if each["id"].startswith(only)]
    done = each_done(client, run, chosen)
    right = sum(bool(result) and is_right(each, result) for each, result in done)
    yield f"answer: {len(done)} of {len(chosen)} questions. {cost([result for _, result in done])}"
    yield f"{right} got a verified answer, on facts that give the expected result."
    for each, result in done:
        yield f"  {each['id']}, in {len(result.attempts)}: {result.answer or result.verdict}"


def requests_alone(client, chosen):
    """The calls of `verify`. Whoever writes their replies need not wait for the solver."""

    def run(item):
        model = engine_of(policy(item.policy)).model
        conversation = Conversation(read_turns(item.history, item.question), item.answer)
        readings = read(client, Meter(None), model, conversation, READINGS)
        client._ask(Paraphrases(model, conversation, readings).request())

    each_done(client, run, [(item.id, item) for item in chosen])


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(["verify", "spoil", "answer"]))
@click.option("--only", metavar="PREFIX", multiple=True, help="Only the ids that start so, as `travel`.")
@click.option("--held-out", is_flag=True, help="Show the misses of the held-out half too.")
@click.option("--live", is_flag=True, help="Call the model that the flags below name.")
@relay_options
@model_options
def main(studies, only, held_out, live, pending, stages, model):
    """Measure `verify`, spoiled readings and `answer`: by default all three, on the recorded replies."""
    only = only or ("",)
    chosen = [item for item in items() if item.id.startswith(only)]
    shown = ("examples", "tuning", *["held out"] * held_out)
    client = (
        model.client()
        if live
        else Relay(model.recording or RECORDING, model.model or "model-written", pending)
    )
    runs = {
        "verify": partial(verifying, client, chosen, shown),
        "spoil": partial(spoiling, client, chosen, shown),
        "answer": partial(answering, client, only),
    }
    if studies == ("verify",) and pending:
        requests_alone(client, chosen)
    else:
        report = "\n\n".join("\n".join(runs[name]()) for name in studies or runs)
        if not pending:  # whoever writes replies must see no label or verdict
            click.echo(report)
    if not live:
        click.echo(client.write_pending(stages), err=not pending)


if __name__ == "__main__":
    sys.exit(main())
