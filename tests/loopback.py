"""A server on loopback that gives scripted replies, over the Anthropic and the OpenAI-style API."""

import base64
import json
import struct
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key"


@dataclass
class Text:
    """A finished reply of any text."""

    text: str


@dataclass
class Stop:
    """A reply that ends for this reason. `reply` may well be readable."""

    reason: str
    reply: object = ""
    details: dict | None = None


@dataclass
class Counted:
    """A reply whose server reports this many tokens of prompt."""

    reply: object
    sent: int
    fingerprint: str | None = None


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    retry_after: object = 0


@dataclass
class Dropped:
    """The connection is lost halfway through the reply."""

    reply: object = '{"half": "of a reply"}'


@dataclass
class Raw:
    """A whole HTTP body, with status 200."""

    body: bytes
    content_type: str = "application/json"


@dataclass
class Call:
    path: str
    body: dict
    headers: dict

    @property
    def task(self):
        if "response_format" in self.body:
            return self.body["response_format"]["json_schema"]["name"]
        return self.body["output_config"]["format"]["schema"]["title"]

    @property
    def text(self):
        parts = [self.body.get("system", []), *(message["content"] for message in self.body["messages"])]
        blocks = [[{"text": part}] if isinstance(part, str) else part for part in parts]
        return "\n".join(block["text"] for part in blocks for block in part)


class ScriptedModel:
    """`script(call)` returns a reply, as a dict, or one of the faults above."""

    def __init__(self, script):
        self.script = script
        self.calls = []
        self.failures = []  # of the script itself

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self.failures:
            raise self.failures[0]

    def client(self, model="scripted", **options):
        from asp_policy import ModelClient

        return ModelClient(model, **{"base_url": self.url, "api_key": KEY} | options)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, body, {name.lower(): value for name, value in self.headers.items()})
        model.calls.append(call)
        try:
            reply = model.script(call)
        except Exception as failure:
            model.failures.append(failure)
            reply = Status(400, f"the script failed: {failure!r}")
        try:
            self._answer(call, reply)
        except OSError:  # the client has given up
            self.close_connection = True

    def _answer(self, call, reply):
        if isinstance(reply, Status):
            error = {"type": "error", "error": {"type": "api_error", "message": reply.message}}
            wait = {} if reply.retry_after is None else {"retry-after": str(reply.retry_after)}
            return self._send(json.dumps(error).encode(), status=reply.code, headers=wait)
        if isinstance(reply, Raw):
            return self._send(reply.body, reply.content_type)
        content = reply.reply if isinstance(reply, Stop | Dropped | Counted) else reply
        text = content.text if isinstance(content, Text) else content
        text = text if isinstance(text, str) else json.dumps(text)
        reason = reply.reason if isinstance(reply, Stop) else "end_turn"
        tokens = reply.sent if isinstance(reply, Counted) else len(call.text) // 4, len(text) // 4
        message = _message(call, text, reason, *tokens) | {"stop_details": getattr(reply, "details", None)}
        if call.path.endswith("/chat/completions"):
            server = {"system_fingerprint": getattr(reply, "fingerprint", None)}
            data = json.dumps(_chat_completion(text, reason, *tokens) | server).encode()
        elif call.path.endswith("/invoke-with-response-stream"):
            return self._send(
                b"".join(map(_aws_frame, _events(message))), "application/vnd.amazon.eventstream"
            )
        elif call.body.get("stream"):
            events = _events(message)
            events = events[:3] if isinstance(reply, Dropped) else events
            data = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            return self._send(data.encode(), "text/event-stream")
        else:
            data = json.dumps(message).encode()
        self._send(data, cut=isinstance(reply, Dropped))

    def _send(self, data, content_type="application/json", status=200, headers=None, cut=False):
        self.send_response(status)
        for name, value in {
            "content-type": content_type,
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)


def _message(call, text, reason, sent, written):
    return {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": call.body.get("model", "scripted"),
        "content": [{"type": "text", "text": text}],
        "stop_reason": reason,
        "stop_sequence": None,
        "usage": {"input_tokens": sent, "output_tokens": written},
    }


def _events(message):
    text, ending = (
        message["content"][0]["text"],
        {name: message[name] for name in ("stop_reason", "stop_sequence", "stop_details")},
    )
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def _aws_frame(event):
    """One message of AWS's event-stream encoding: lengths, headers and payload, with two checksums."""
    names = {b":message-type": b"event", b":event-type": b"chunk", b":content-type": b"application/json"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value for name, value in names.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _chat_completion(text, reason, sent, written):
    finish = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}.get(reason, reason)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": sent, "completion_tokens": written}}
