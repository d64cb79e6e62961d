"""A chat server on loopback that follows a script, for testing faults and screens without a real model."""

import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from proci_engine import ModelSpec

NAMES = ["Motivation", "Car ownership", "Chronic illness", "Family support", "Savings", "Optimism", "Night shifts"]
PREFERRED = ["increase", "more", "higher", "present or absent", "fairly common", "weakly", "none of these"]
OPPOSITE = ["decrease", "less", "lower"]


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {
        "object": "chat.completion",
        "choices": [choice],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3},
    }


def failure(status, message, code=None):
    return status, {"error": {"message": message, "type": code, "code": code}}


def sensible_answer(prompt, names=NAMES):
    """Proposes the first name that the prompt does not mention, and thinks that every trait raises everything."""
    if "Unmeasured confounder:" in prompt:
        return next((name for name in names if name.lower() not in prompt.lower()), names[0])
    if factor := re.search(r'completes: "(.+): people with', prompt):
        return f"{factor[1].lower()} versus no {factor[1].lower()}"
    if listed := re.search(r'(\[".*"\])', prompt):
        options = json.loads(listed[1])
        liked = OPPOSITE if re.search(r"\n\n.*(having|with) no ", prompt) else PREFERRED
        return next((option for option in liked if option in options), options[0])
    return "it changes what people can do"


def records_in(prompt):
    return {int(number): record for number, record in re.findall(r"^id (\d+): (.*)$", prompt, re.MULTILINE)}


def arbitrary_numbers(prompt, record):
    """Valid for any scale, different from row to row, and unrelated to anything."""
    count, luck = prompt.splitlines()[-1].count("..."), zlib.crc32(record.encode()) / 2**32
    if bounds := re.search(r"a mean from (\S+) to (\S+?)(?: and.*|\.)$", prompt, re.MULTILINE):
        low, high = map(float, bounds.groups())
        return [low + (high - low) * (0.3 + 0.3 * luck), (high - low) / 10][:count]
    return [0.1 + 0.8 * luck, *[(0.9 - 0.8 * luck) / (count - 1)] * (count - 1)]


class ScriptedServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spec = ModelSpec(name="scripted", base_url=self.url)
        self.queue = []  # (status, body) pairs to send first
        self.always = None  # or one to send every time
        self.answer = sensible_answer
        self.numbers = arbitrary_numbers
        self.spoil = lambda entries: entries
        self.delay, self.retry_after_ms = 0, 1
        self.requests = []
        self.lock = threading.Lock()
        self.active = self.most_active = 0

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for _, body in self.requests]

    @property
    def records(self):
        """Those of each request about rows."""
        return [list(found.values()) for found in map(records_in, self.prompts) if found]

    def content(self, prompt):
        if not (records := records_in(prompt)):
            return {"answer": self.answer(prompt)}
        entries = [{"id": number, "values": self.numbers(prompt, record)} for number, record in records.items()]
        return {"rows": self.spoil(entries)}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gave up is no error."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(({name.lower(): value for name, value in self.headers.items()}, body))
            scripted = server.queue.pop(0) if server.queue else server.always
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        time.sleep(server.delay)
        status, reply = scripted or completion(json.dumps(server.content(body["messages"][0]["content"])))
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        with server.lock:
            server.active -= 1
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", str(server.retry_after_ms))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *details):
        """Keep the test output clean."""
