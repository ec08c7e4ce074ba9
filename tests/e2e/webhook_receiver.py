#!/usr/bin/env python3
"""webhook_receiver.py PORT FILE: notes each POST in FILE. /flaky fails twice, and /refuse always."""
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(BaseHTTPRequestHandler):
    failures_left = 2

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open(sys.argv[2], "a") as notes:
            print(json.dumps({"path": self.path, "headers": dict(self.headers), "body": body}), file=notes)
        status = 403 if self.path == "/refuse" else 200
        if self.path == "/flaky" and Receiver.failures_left:
            Receiver.failures_left -= 1
            status = 503
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"heard")


HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
