"""A stand-in for the agent's LLM, which keeps what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.requests = []
        self.script = []  # the next answers: a text, or a tool's name and arguments
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)  # without looking up the host's name

    def answer(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else "Noted."
        if isinstance(step, str):
            return {"role": "assistant", "content": step}, "stop"
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            self.send_error(404)
            return
        message, reason = self.server.answer(request)
        stream = request.get("stream")
        choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": reason}
        body = json.dumps({"id": "stub", "created": 0, "model": "stub", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if stream else body).encode())
