"""A model client for a model that has no API: requests go out as files, and replies come back as files.

A run takes each reply from a recording, which `--replay` reads too. With a folder, it first records the
replies that have appeared there, and ends by writing out what is still unanswered. A request with no reply
raises `Pending`: catch it around each unit of work, and call `write_pending` at the end.
"""

import hashlib
import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from asp_policy import ModelClient
from asp_policy._llm.recording import Recording
from asp_policy._llm.replies import Reply, Unreadable, read_reply
from asp_policy._llm.requests import Completion, Usage

BATCH = 20  # requests
BATCH_CHARACTERS = 60_000  # without the shared prefix

_HEADER = """\
Below are {count} unrelated requests to a language model. All have the same system prompt and shared text.
Be that model: answer each from its own text alone, as if you had seen no other.
Write one JSON object to {reply}
Its keys are the requests' ids, and each value is the reply, as an object that fits this schema:
{schema}
"""


class Pending(BaseException):
    """The request has no reply yet. It is no `Exception`, which the product would report as a failure."""


class Relay(ModelClient):
    """A request's *stage* is the name of its reply, then its position if several are made at once.

    So `Restatement-2` is the second of some readings, and can be given to a writer who sees no other.
    Token counts are estimates, at four characters each.
    """

    def __init__(self, recording, model, folder=None):
        super().__init__(model)
        self._replies = Recording(recording, must_exist=False)
        self._folder = folder and Path(folder)
        self._here = threading.local()
        self._pending = {}
        self._arrived = {}  # by id: the file, and the reply
        self._taken = set()
        self.problems = []
        for path in sorted(self._folder.glob("*.json")) if self._folder else ():
            try:
                self._arrived |= {name: (path, each) for name, each in json.loads(path.read_bytes()).items()}
            except (ValueError, AttributeError) as problem:
                self.problems.append(f"{path} is not one JSON object: {problem}")

    @contextmanager
    def about(self, subject):
        """Requests about one subject never share a batch, where each would be a hint for the other."""
        self._here.subject = subject
        try:
            yield
        finally:
            self._here.subject = None

    def _map(self, function, items):
        """One at a time, and on past a missing reply, so that a run finds all that it can ask."""
        results, items, outer = [], list(items), getattr(self._here, "position", "")
        for number, item in enumerate(items, 1):
            self._here.position = f"{outer}-{number}"
            try:
                with suppress(Pending):
                    results.append(function(item))
            finally:
                self._here.position = outer
        if len(results) < len(items):
            raise Pending
        return results

    def _ask(self, request):
        key = request.key(self.model)
        if not self._replies.replies(key):
            self._record(request, key)
        for completion in self._replies.replies(key):
            self._count(request, Usage(1, 0, len(request._text()) // 4, len(completion.text) // 4))
            return read_reply(request.reply, completion.text)
        stage = request.task + getattr(self._here, "position", "")
        self._pending.setdefault(key, (stage, getattr(self._here, "subject", None) or key, request))
        raise Pending

    def _record(self, request, key):
        if (name := _name(key)) not in self._arrived:
            return
        path, reply = self._arrived[name]
        try:
            parsed: Reply = read_reply(request.reply, json.dumps(reply))
        except Unreadable as problem:
            self.problems.append(f"{path}: the reply {name} is malformed, so it is asked again: {problem}")
        else:
            self._replies.add(
                key, self.model, request.task, Completion(parsed.model_dump_json(), "done", Usage())
            )
        self._taken.add(name)

    def write_pending(self, stages=()):
        """Writes the batches of the stages that start so, or of all. Returns a report for the writer."""
        waiting = defaultdict(int)
        for stage, _, _ in self._pending.values():
            waiting[stage] += 1
        counts = ", ".join(f"{stage}: {count}" for stage, count in sorted(waiting.items()))
        lines = [*self.problems, f"Unanswered, by stage: {counts or 'none'}"]
        if self._folder is None:
            return "\n".join(lines)
        self._folder.mkdir(parents=True, exist_ok=True)
        for path in self._folder.glob("batch-*.txt"):
            path.unlink()
        # A reply file is kept while it has a reply that is neither recorded nor refused.
        done = self._taken | {_name(key) for key in self._replies}
        for path in {path for path, _ in self._arrived.values()}:
            if all(name in done for name, (where, _) in self._arrived.items() if where == path):
                path.unlink()
        paths = [self._write(batch) for batch in self._batches(tuple(stages) or ("",))]
        return "\n".join([*lines, f"Batches for you to answer: {len(paths)}", *map(str, paths)])

    def _batches(self, stages):
        groups = defaultdict(list)
        for key, (stage, subject, request) in sorted(
            self._pending.items()
        ):  # by digest, so in no telling order
            if not stage.startswith(stages):
                continue
            batches = groups[stage, request.system, request.shared]
            batch = next((each for each in batches if subject not in each and _has_room(each)), None)
            if batch is None:
                batches.append(batch := {})
            batch[subject] = _name(key), request
        return [list(batch.values()) for batches in groups.values() for batch in batches]

    def _write(self, batch):
        path = self._folder / f"batch-{_name(''.join(name for name, _ in batch))}.txt"
        first = batch[0][1]
        schema = json.dumps(_without_titles(first.reply.model_json_schema()), separators=(",", ":"))
        parts = [_HEADER.format(count=len(batch), reply=path.with_suffix(".json"), schema=schema)]
        parts += [
            f"===== SYSTEM PROMPT =====\n{first.system}\n",
            f"===== SHARED TEXT =====\n{first.shared}\n",
        ]
        for name, request in batch:
            parts.append(f"===== REQUEST {name} =====\n{request.prompt}\n")
            parts += [f"--- {turn['role']} ---\n{turn['content']}\n" for turn in request.later_messages()]
        path.write_text("\n".join(parts), "utf-8")
        return path


def _name(key):
    return hashlib.sha256(key.encode()).hexdigest()[:8]


def _has_room(batch):
    return len(batch) < BATCH and sum(len(each.prompt) for _, each in batch.values()) < BATCH_CHARACTERS


def _without_titles(schema):
    if not isinstance(schema, dict):
        return schema
    kept = (key for key, part in schema.items() if not (key == "title" and isinstance(part, str)))
    return {key: _without_titles(schema[key]) for key in kept}


def relay_options(command):
    """`pending` and `stages`, for `Relay` and `write_pending`."""
    stage = "With --pending, write only the stages that start so."
    command = click.option("--stage", "stages", metavar="NAME", multiple=True, help=stage)(command)
    pending = "Record the replies in this folder, and write the unanswered requests to it."
    return click.option("--pending", metavar="FOLDER", help=pending)(command)
