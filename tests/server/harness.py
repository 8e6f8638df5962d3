"""A real server on loopback, for the tests and the benchmark."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).parents[2]
TRAVEL = (ROOT / "rules/travel.lp").read_text()
STRICTER = TRAVEL.replace("C > 1000", "C > 500")
BROKEN = TRAVEL.replace("not manager_approved", "not manager_aproved")
CHECK = "/v1/policies/travel/check"


class Answer(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def data(self):
        return json.loads(self.text)


def until(condition, seconds=60):
    """The limit only keeps a failure from hanging the run."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.03)
    return value


def publish(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    def __init__(self, *arguments, token=None, environment=None, module="asp_policy"):
        self.token = token
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "OPENAI_"))}
        variables |= ({"ASPPOLICY_TOKEN": token} if token else {}) | (environment or {})
        self._folder = tempfile.TemporaryDirectory()
        self._errors = Path(self._folder.name, "stderr")
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", module, "serve", *map(str, arguments), "--port", "0", "--json"],
                stdout=subprocess.PIPE,
                stderr=errors,
                env=variables | {"TMPDIR": self._folder.name},
                cwd=ROOT,
            )
        line = self.process.stdout.readline()
        assert line, self.errors
        self.url = json.loads(line)["url"]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        with self.process, self._folder:
            assert "Traceback" not in self.errors, self.errors

    @property
    def errors(self):
        return self._errors.read_text()

    def send(self, method, path, body=None, headers=None):
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers)

    def post(self, path, body, headers=None):
        return self.send("POST", path, body, headers)

    def health(self, name="travel"):
        return next(one for one in self.get("/health").data["policies"] if one["name"] == name)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [one for family in families for one in family.samples if one.name == f"asppolicy_{name}"]
        return sum(one.value for one in samples if labels.items() <= one.labels.items())

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def workers(self):
        """Each leads a session, which the process that forks them does not."""
        found = []
        for process in self.family():
            with suppress(OSError):
                found += [process] * (os.getsid(process.pid) == process.pid and not is_gone(process))
        return found
