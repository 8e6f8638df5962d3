"""`review --serve` obeys only its own page, and signs only the text that the page showed."""

import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from asp_policy import Policy, PolicyError, amend, sign_off


def call(url, action="", body=None, **headers):
    address = urlsplit(url)
    sent = {} if body is None else {"Origin": f"http://{address.netloc}"}
    sent = {name: value for name, value in (sent | headers).items() if value is not None}
    connection = HTTPConnection(address.netloc, timeout=60)
    text = body if body is None or isinstance(body, str) else json.dumps(body)
    connection.request("GET" if body is None else "POST", address.path + action, text, sent)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def signature(folder):
    sheet = json.loads((path := folder.saved({}, signed_by="owner_1")).read_text())
    path.unlink()
    return sheet


def test_only_its_own_page_is_obeyed(folder, serve):
    folder.settle()
    server, sheet, before = serve(folder.policy), signature(folder), folder.snapshot()
    assert server.server_address[0] == "127.0.0.1"
    for url in (f"http://{server.host}/", f"{server.url[:-2]}/", server.url[:-1], f"{server.url}../"):
        assert (call(url)[0], call(url, "answers", sheet)[0]) == (404, 404)
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert (call(server.url, **headers)[0], call(server.url, "answers", sheet, **headers)[0]) == (
            403,
            403,
        )
    assert call(server.url, "answers", sheet, Origin=None)[0] == 403
    assert call(server.url, "trips.lp")[0] == 404
    for body in ("", "[]", "{", sheet | {"policy": None}, sheet | {"answers": 7}):
        assert call(server.url, "answers", body)[0] == 400
    assert folder.snapshot() == before
    assert json.loads(call(server.url, "answers", sheet)[1])["signed_by"] == "owner_1"


@pytest.mark.parametrize(("file", "old", "new"), [("trips.lp", "1000", "9000"), ("trips.md", "six", "nine")])
def test_a_text_that_changed_behind_the_page_is_not_signed(folder, serve, file, old, new):
    folder.settle()
    server, sheet = serve(folder.policy), signature(folder)
    folder.edit(file, old, new)
    before = folder.snapshot()
    status, text = call(server.url, "answers", sheet)
    assert (status, "has changed since" in text, folder.snapshot()) == (400, True, before)


def test_a_dispute_withdraws_the_sign_off_and_bars_the_next_until_it_is_withdrawn(folder):
    folder.settle()
    sign_off(folder.policy, by="owner_1")
    dispute = {"what": "the case “five months”", "reason": "It is allowed."}
    result = amend(folder.policy, folder.saved({}, disputes=[dispute], signed_by="owner_1"))
    assert (result.status, result.signed_by) == ("unresolved", None)
    folder.edit("trips.lp", "M < 6", "M <= 5")
    with pytest.raises(PolicyError, match="is answered `reject`"):
        sign_off(folder.policy, by="owner_1")
    assert amend(folder.policy, {result.changes[0].partition(":")[0]: "accept", "world": "accept"})
    assert sign_off(folder.policy, by="owner_1")
    for bad in ({"rules": ["cots"]}, {"what": " "}):
        with pytest.raises(PolicyError, match=r"no rule `cots`|must say `what`"):
            amend(folder.policy, folder.saved({}, disputes=[dispute | bad]))


def test_the_command(folder, run, serve):
    for flags in (
        [],
        ["--serve", "--output", "a.html"],
        ["--serve", "--json"],
        ["--output", "a.html", "--port", "1"],
    ):
        assert run("review", folder.policy, *flags).exit_code == 2
    taken = str(serve(folder.policy).server_address[1])
    assert "choose another with --port" in run("review", folder.policy, "--serve", "--port", taken).stderr

    folder.edit("trips.lp", "M <= 6.", "M <= least.\n#const least = 6.")
    command = [
        sys.executable,
        "-m",
        "asp_policy",
        "review",
        folder.policy,
        "--serve",
        "--port=0",
        "-c",
        "least=2",
    ]
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            url = process.stdout.readline().split()[1]
            page = call(url)[1]
            case = {"policy": page.partition('data-policy="')[2].partition('"')[0]}
            case["facts"] = {"cost": 5, "abroad": True, "months": 3}
            assert json.loads(call(url, "decide", case)[1])["outputs"]["approved"]["value"] is True
            assert case["policy"] != Policy.load(folder.policy).digest
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
