"""balancer.py LISTEN TARGET...: passes each connection to a Unix socket on to the next target in turn."""
import contextlib
import itertools
import os
import socket
import sys
import threading


def carry(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def serve(client: socket.socket, path: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as server, contextlib.suppress(OSError):
        server.connect(path)
        answers = threading.Thread(target=carry, args=(server, client), daemon=True)
        answers.start()
        carry(client, server)
        answers.join()


with socket.socket(socket.AF_UNIX) as listener:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(sys.argv[1])
    listener.bind(sys.argv[1])
    listener.listen()
    for target in itertools.cycle(sys.argv[2:]):
        threading.Thread(target=serve, args=(listener.accept()[0], target), daemon=True).start()
