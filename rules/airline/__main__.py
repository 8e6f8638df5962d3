from types import SimpleNamespace

import click
import yaml

from rules.airline.agent import HERE, converse, guarded_desk

SCRIPT = yaml.safe_load((HERE / "script.yaml").read_text("utf-8"))


class ScriptedClient:
    """Stands in for `anthropic.Anthropic`. It plays its turns whatever it is told."""

    def __init__(self):
        self.messages = self
        self._turns = enumerate(SCRIPT["turns"])

    def create(self, **request):
        number, turn = next(self._turns)
        kind, reason = ("text", "end_turn") if "text" in turn else ("tool_use", "tool_use")
        return SimpleNamespace(
            content=[SimpleNamespace(type=kind, id=f"call_{number}", **turn)], stop_reason=reason
        )


@click.command()
@click.option("--model", metavar="NAME", help="Have this Claude model play the agent, and you the customer.")
def main(model):
    """Run an airline's agent behind the guard."""
    if model:
        import anthropic

        client, form = anthropic.Anthropic(), click.prompt
    else:
        print("The agent's turns and the customer's answers are scripted; no model is called.\n")
        answers = iter(SCRIPT["answers"])
        client, form = ScriptedClient(), lambda question: next(answers)
    guard, _ = guarded_desk(form)
    converse(client, model, guard, SCRIPT["request"])


if __name__ == "__main__":
    main()
