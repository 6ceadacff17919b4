"""A real OpenAI-compatible server on loopback, whose replies and faults a test scripts.

    with ChatServer(lambda call: verdict("cat" in call.text), latency=0.2) as server:
        registry.add("m", server.settings(concurrency=32))
        ...
        assert server.peak == 32 and len(server.calls) == 100

A script is a function of the `Call`, or a list that is played in order and whose last entry
repeats, or one entry. An entry is the reply's text, a `Response` (see `completion` and `fault`)
or `HANG_UP`.

As its own process, `python -m tests.support.chat_server --latency 0.2 --fail 0.2` prints its base
URL, answers by `by_digest`, and gives `{"calls", "peak", "seconds"}` at GET /v1/stats.
The seconds run from the first request to the last reply.
"""

import argparse
import base64
import json
import math
import random
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "test-model"
HANG_UP = object()  # close the connection without a reply


@dataclass
class Response:
    body: object  # JSON, or bytes to send as they are
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    number: int  # from 0, in order of arrival
    path: str
    headers: dict  # with lower-case names
    body: dict

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        urls = (part["image_url"]["url"] for part in self.parts if part["type"] == "image_url")
        return [base64.b64decode(url.partition(",")[2]) for url in urls]


def verdict(answer, explanation="It differs.", **more):
    """The text of a well-formed verdict."""
    return json.dumps({"answer": answer, "explanation": "" if answer else explanation, **more})


def completion(content, *, finish_reason="stop", tokens=(100, 20), **message):
    """A reply in full. `message` takes `refusal`, `reasoning` and `reasoning_content`."""
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    if tokens and all(type(count) is int for count in tokens):
        usage["total_tokens"] = sum(tokens)
    return Response({"object": "chat.completion", "model": MODEL, "choices": [choice], "usage": usage})


def with_logprobs(tokens, alternatives):
    """A reply made of `tokens`. `alternatives` gives the probabilities of the likeliest ones, by place."""
    content = []
    for place, token in enumerate(tokens):
        chances = alternatives.get(place, {token: 0.9, " the": 0.05})
        listed = [{"token": other, "logprob": math.log(chance)} for other, chance in chances.items()]
        content.append({"token": token, "logprob": math.log(chances[token]), "top_logprobs": listed})
    reply = completion("".join(tokens))
    reply.body["choices"][0]["logprobs"] = {"content": content}
    return reply


def believing(chance):
    """Yes or No, from a model that gives yes this probability."""
    word = "Yes" if chance >= 0.5 else "No"
    return with_logprobs([word, "."], {0: {"Yes": chance, "No": 1 - chance}})


def fault(status, message="Something went wrong.", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, "code": code}}, status, headers)


def by_digest(call):
    """A verdict that depends on the question alone, so that two runs can be compared."""
    return verdict(zlib.crc32(call.text.encode()) % 2 == 0)


def flaky(script, share, seed=0):
    """`script`, except that `share` of the calls meet a 429, a 500, a 503 or a closed connection."""
    chance = random.Random(seed)
    faults = [fault(429, "Slow down.", retry_after=0), fault(500), fault(503), HANG_UP]
    return lambda call: chance.choice(faults) if chance.random() < share else script(call)


class ChatServer(ThreadingHTTPServer):
    """With a `key`, any other gets a 401 that echoes it. Any model but `MODEL` gets a 404."""

    request_queue_size = 1024

    def __init__(self, script=by_digest, *, latency=0.0, key=None, port=0, record=True):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.latency = latency
        self.key = key
        self.record = record
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.count = self.active = self.peak = 0
        self.first_at = self.last_at = 0.0
        self.lock = threading.Lock()
        self.closed = threading.Event()

    def settings(self, **more):
        """What `registry.add` and `Spec.of` take."""
        return {"backend": "openai", "model": MODEL, "base_url": self.url, **more}

    def arguments(self):
        """What `viver model add NAME` takes."""
        return ["--backend", "openai", "--model", MODEL, "--base-url", self.url]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def read(self, number, path, headers, data):
        return Call(number, path, headers, json.loads(data))

    def answer(self, path, headers, data):
        with self.lock:
            call = self.read(self.count, path, headers, data)
            self.first_at = self.first_at or time.monotonic()
            self.count += 1
            self.active += 1
            self.peak = max(self.peak, self.active)
            if self.record:
                self.calls.append(call)
        try:
            return HANG_UP if self.closed.wait(self.latency) else self._play(call)
        finally:
            with self.lock:
                self.active -= 1
                self.last_at = time.monotonic()

    def _play(self, call):
        if not call.path.partition("?")[0].endswith("/v1/chat/completions"):
            return fault(404, "Not Found")
        entry = self.refusal(call, MODEL) or self.entry(call)
        return completion(entry) if isinstance(entry, str) else entry

    def refusal(self, call, model):
        sent = call.headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and sent != self.key:
            return fault(401, f"Incorrect API key provided: {sent}.", code="invalid_api_key")
        if call.body.get("model") != model:
            return fault(404, f"The model `{call.body.get('model')}` does not exist.", code="model_not_found")
        return None

    def entry(self, call):
        entry = self.script(call) if callable(self.script) else self.script
        return entry[min(call.number, len(entry) - 1)] if isinstance(entry, list) else entry


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply waits 40 ms for the client's acknowledgement

    def handle(self):
        with suppress(ConnectionError):  # clients time out, and tests kill them
            super().handle()

    def do_GET(self):
        seconds = round(self.server.last_at - self.server.first_at, 2)
        self._send(Response({"calls": self.server.count, "peak": self.server.peak, "seconds": seconds}))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        whole = len(data) == length
        self._send(self.server.answer(self.path, headers, data) if whole else HANG_UP)

    def _send(self, response):
        if response is HANG_UP:
            self.close_connection = True
            return
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data)), **response.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"Serve {MODEL} until Ctrl-C.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0, help="seconds before each reply")
    parser.add_argument("--fail", type=float, default=0.0, help="the share of requests that fail")
    given = parser.parse_args()
    server = ChatServer(flaky(by_digest, given.fail), latency=given.latency, port=given.port, record=False)
    print(server.url, flush=True)
    with suppress(KeyboardInterrupt):
        server.serve_forever()
