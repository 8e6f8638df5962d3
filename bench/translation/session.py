"""What the studies share: recorded replies, and translations that make the same requests every time."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

from asp_policy import Policy, translate
from asp_policy._analysis.findings import Finding, LintResult
from asp_policy._translate import steps
from bench.relay import Pending, Relay

HERE = Path(__file__).parent
MODEL = "model-written"


class Session:
    """What `lint` finds in its time goes into the prompts for repair, so it is recorded too."""

    def __init__(self, name, recordings, pending, output):
        self.relay = Relay(Path(recordings) / f"{name}.jsonl", MODEL, pending)
        self.output = Path(output) / name
        self.is_waiting = False
        self._linted = Path(recordings) / f"{name}.lint.json"
        self._findings = json.loads(self._linted.read_text("utf-8")) if self._linted.exists() else {}

    def folder(self, run):
        """Empty, for each run starts afresh."""
        if (self.output / run).exists():
            shutil.rmtree(self.output / run)
        (self.output / run).mkdir(parents=True)
        return self.output / run

    def translate(self, document, folder, **options):
        """None while a reply is pending."""
        lint, vote = Policy.lint, steps.vote

        def recorded_lint(policy, timeout):
            if policy.digest not in self._findings:
                self._findings[policy.digest] = list(map(asdict, lint(policy, timeout).findings))
                self._linted.parent.mkdir(parents=True, exist_ok=True)
                self._linted.write_text(json.dumps(self._findings, indent=1), "utf-8")
            return LintResult({}, tuple(Finding(**found) for found in self._findings[policy.digest]))

        def last_vote(*arguments):
            if self.is_waiting:  # it takes long, asks nothing, and would not be reported
                raise Pending
            return vote(*arguments)

        # One subject, so that no two requests share a batch.
        with (
            patch.object(Policy, "lint", recorded_lint),
            patch.object(steps, "vote", last_vote),
            self.relay.about("all"),
        ):
            try:
                return translate(document, folder, client=self.relay, **options)
            except Pending:
                self.is_waiting = True
                return None


def summary(result):
    kinds = [question["kind"] for question in result.questions]
    asked = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds)) or "none"
    yield f"{result.files['policy']}: {result.usage}; vote: {result.vote}; questions: {asked}."
    if result.lacking:
        yield f"Lacking from the schema: {', '.join(item['name'] for item in result.lacking)}."
