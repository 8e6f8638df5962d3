"""A plain client of the language server, which shares no code with it or with pygls."""

import json
import subprocess
import sys
from itertools import count
from queue import Queue
from threading import Thread


def units(text):
    return len(text.encode("utf-16-le")) // 2


def position(text, marker):
    """Of the `|` in a marker such as `not |refused`."""
    before = text[: text.index(marker.replace("|", "")) + marker.index("|")]
    return {"line": before.count("\n"), "character": units(before.rpartition("\n")[2])}


def applied(text, edits):
    lines = [line.encode("utf-16-le") for line in text.split("\n")]

    def offset(place):
        return sum(len(line) + 2 for line in lines[: place["line"]]) + 2 * place["character"]

    data = text.encode("utf-16-le")
    for edit in sorted(edits, key=lambda edit: offset(edit["range"]["start"]))[::-1]:
        start, end = (offset(edit["range"][key]) for key in ("start", "end"))
        data = data[:start] + edit["newText"].encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


class Refused(Exception):
    pass


class Client:
    def __init__(self):
        command = [sys.executable, "-m", "asp_policy", "lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.texts, self._ids, self._inbox, self.unread = {}, count(1), Queue(), []
        Thread(target=self._listen, daemon=True).start()
        self.request("initialize", capabilities={"window": {"workDoneProgress": True}})

    def _listen(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            self._inbox.put(json.loads(self.process.stdout.read(int(header.split()[1]))))

    def _send(self, **message):
        data = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
        self.process.stdin.flush()

    def wait(self, test):
        while not (found := next(filter(test, self.unread), None)):
            message = self._inbox.get(timeout=60)
            if "method" in message and "id" in message:
                self._send(id=message["id"], result=None)
            else:
                self.unread.append(message)
        self.unread.remove(found)
        return found

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, **({"params": params} if params else {}))
        answer = self.wait(lambda message: message.get("id") == number)
        if "error" in answer:
            raise Refused(answer["error"]["message"])
        return answer.get("result")

    def ask(self, method, path, marker=None, **params):
        if marker:
            params["position"] = position(self.texts[path], marker)
        return self.request(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, **params)

    def edit(self, path, text=None):
        """Opens the file if need be, and returns its diagnostics."""
        text = path.read_text("utf-8") if text is None else text
        document = {"uri": path.as_uri(), "version": next(self._ids)}
        self.unread.clear()
        if path in self.texts:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen", textDocument=document | {"languageId": "lp", "text": text})
        self.texts[path] = text
        return self.diagnostics(path)

    def save(self, path):
        path.write_text(self.texts[path], "utf-8")
        self.notify("textDocument/didSave", textDocument={"uri": path.as_uri()})

    def close(self, path):
        del self.texts[path]
        self.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def diagnostics(self, path):
        return self.wait(lambda m: m.get("params", {}).get("uri") == path.as_uri())["params"]["diagnostics"]

    def progress(self, kind):
        return self.wait(lambda m: m.get("params", {}).get("value", {}).get("kind") == kind)["params"][
            "token"
        ]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            try:
                self.request("shutdown")
                self._send(method="exit")
                self.process.wait(30)
            finally:
                self.process.kill()
