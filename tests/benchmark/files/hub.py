"""A Hub with one dataset in ViVerBench's layout, on a loopback port."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.benchmark.files.samples import parquet
from tests.support.pictures import png

COMMIT = "c" * 40
QUESTION = 'Is the path valid?\nProvide your evaluation in the following JSON format: {"answer": true/false}'


def row(task, prompt_id, answer, images):
    pictures = [png(n) for n in range(images)]
    said = {"question": QUESTION, "answer": answer, "task": task, "prompt_id": prompt_id}
    return {"img": pictures, **said, "explanation": None if answer else "It crosses a wall."}


FILES = {
    "README.md": b"# A benchmark",
    "data/train-00000-of-00002.parquet": parquet(
        row("State Value Evaluation: Maze", 0, True, 1), row("State Value Evaluation: Maze", 0, False, 2)
    ),
    "data/train-00001-of-00002.parquet": parquet(row("World Dynamics: Dynamic Physics", 0, True, 8)),
}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        siblings = [{"rfilename": name} for name in [*FILES, "source.json"]]
        pages = {f"/datasets/lab/bench/resolve/{COMMIT}/{name}": data for name, data in FILES.items()}
        pages["/api/datasets/lab/bench"] = json.dumps(
            {"id": "lab/bench", "sha": COMMIT, "siblings": siblings}
        ).encode()
        body = pages.get(self.path.partition("?")[0], b"")
        self.send_response(200 if body else 404)
        found = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        for name, value in (found if body else {"X-Error-Code": "RepoNotFound"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(cache):
    """The environment that points the Hub's client at it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield {"HF_ENDPOINT": address, "HF_HOME": str(cache), "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        server.shutdown()
