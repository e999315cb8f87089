"""An OpenAI-compatible server on loopback, whose replies a test decides."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def chat(text, rivals=None):
    """The status and body of a chat reply."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}}
    if rivals:
        top = [{"token": token, "logprob": logprob} for token, logprob in rivals.items()]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    return 200, {"choices": [choice]}


def failure(status, message="it broke"):
    return status, {"error": {"message": message}}


@contextmanager
def serve(reply):
    """Yield a server, with `.url` and `.requests`, that answers with `reply(request body)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append({**request, "key": self.headers["Authorization"]})
            status, body = reply(request)
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            self.send_header(
                "Content-Type", "text/html" if isinstance(body, str) else "application/json"
            )
            self.send_header("Content-Length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, request, address):
            pass  # a client that was killed on purpose

    with Server(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/v1", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
