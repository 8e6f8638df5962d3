"""Runs schemathesis against a server of ours."""

import os
import subprocess
import sys

# Not `positive_data_acceptance`: a schema cannot say which strings are claims.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(server, folder, *flags):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    options = [
        f"--checks={CHECKS}",
        "--seed=1",
        "--suppress-health-check=all",
        "--request-timeout=120",
        *flags,
    ]
    done = subprocess.run(
        [*command, f"{server.url}/openapi.json", *options],
        cwd=folder,
        env=os.environ | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert server.metric("errors_total", status="500") == 0
    return done.stdout
