"""Requests to the four daemons, whose sockets the test links to NAME.sock."""
import http.client
import socket
from collections import namedtuple
from urllib.parse import urlencode

Answer = namedtuple("Answer", "status headers lines")
NAMES = ("logmgrd", "stated", "triggerd", "agent")


class Connection(http.client.HTTPConnection):
    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(60)
        self.sock.connect(f"{self.host}.sock")

    def ask(self, method, path, query=(), body="", max_lines=None):
        """max_lines is for an answer without an end."""
        text = query if isinstance(query, str) else urlencode(query, doseq=True)
        self.request(method, f"{path}?{text}", body.encode() if method == "POST" else None)
        response = self.getresponse()
        if max_lines is None or response.status != 200:
            return Answer(response.status, response.headers, response.read().decode().splitlines())
        lines = [response.readline().decode() for _ in range(max_lines)]
        self.close()
        return Answer(response.status, response.headers, lines)


class Stranger(Connection):
    """On TCP, without credentials."""
    connect = http.client.HTTPConnection.connect
