"""A lean load client: each connection sends its next request once the last is answered."""

import asyncio
import json
import random
from time import perf_counter
from typing import NamedTuple


class Exchange(NamedTuple):
    number: int  # of the body that was sent
    raw: bytes
    seconds: float

    @property
    def status(self):
        return int(self.raw[9:12])

    @property
    def data(self):
        return json.loads(self.raw.partition(b"\r\n\r\n")[2])

    def header(self, name):
        return self.raw.partition(f"\r\n{name}: ".encode())[2].partition(b"\r\n")[0].decode()


def trips(count, seed=0, unknown=0.0):
    """Requests to check a trip, each with its own cost. `unknown` is the chance that a fact is left out."""
    chance = random.Random(seed)
    bodies = []
    for cents in chance.sample(range(200_000), count):
        facts = {
            "international": chance.random() < 0.5,
            "manager_approved": chance.random() < 0.5,
            "tenure_months": chance.randrange(24),
        }
        known = {name: value for name, value in facts.items() if chance.random() >= unknown}
        cost = f"{cents // 100}.{cents % 100:02}"
        bodies.append({"claim": "trip_approved", "facts": {"cost_eur": cost, **known}})
    return bodies


def expected(facts, limit_cents):
    """The travel policy on complete facts, in plain Python."""
    costly = int(facts["cost_eur"].replace(".", "")) > limit_cents
    unsigned = (costly or facts["international"]) and not facts["manager_approved"]
    return "invalid" if unsigned or (facts["international"] and facts["tenure_months"] < 6) else "valid"


class _Client(asyncio.Protocol):
    def __init__(self, requests, exchanges):
        self.ended = asyncio.get_running_loop().create_future()
        self._requests, self._exchanges, self._raw = requests, exchanges, b""

    def connection_made(self, transport):
        self._transport = transport
        self._send()

    def data_received(self, data):
        self._raw = raw = self._raw + data
        if (head := raw.find(b"\r\n\r\n")) < 0:
            return
        start = raw.index(b"content-length: ") + len(b"content-length: ")
        if len(raw) >= head + 4 + int(raw[start : raw.index(b"\r", start)]):
            self._exchanges.append(Exchange(self._number, raw, perf_counter() - self._sent))
            self._raw = b""
            self._send()

    def connection_lost(self, problem):
        self.ended.set_result(None)

    def _send(self):
        self._number, request = next(self._requests, (None, None))
        if request is None:
            self._transport.close()
        else:
            self._sent = perf_counter()
            self._transport.write(request)


def drive(port, path, bodies, clients, events=None):
    """The exchanges, and the seconds that they took. A client whose connection is lost stops.

    `events` maps a request's number to a function that is called just before it is sent.
    """
    head = f"POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: "
    encoded = [f"{head}{len(text)}\r\n\r\n{text}".encode() for text in map(json.dumps, bodies)]
    exchanges = []

    def requests():
        for number, request in enumerate(encoded):
            if events and number in events:
                events[number]()
            yield number, request

    async def run():
        shared, loop = requests(), asyncio.get_running_loop()
        opening = [
            loop.create_connection(lambda: _Client(shared, exchanges), "127.0.0.1", port)
            for _ in range(clients)
        ]
        await asyncio.gather(*(client.ended for _, client in await asyncio.gather(*opening)))

    started = perf_counter()
    asyncio.run(run())
    return exchanges, perf_counter() - started
