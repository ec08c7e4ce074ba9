"""Open many connections to a port of the test's own daemon, on loopback, and hold them until killed.

Each sends standard input, as far as the kernel takes it. Then this prints "ready"."""

import argparse
import contextlib
import resource
import socket
import ssl
import sys
import time


def client_hello() -> bytes:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname="localhost").do_handshake()
    return outgoing.read()


def connect(args: argparse.Namespace, context: ssl.SSLContext | None, data: bytes) -> socket.socket:
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 17)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.connect(("127.0.0.1", args.port))
    if context:
        sock = context.wrap_socket(sock, server_hostname="localhost")
    sock.setblocking(args.whole)
    with contextlib.suppress(OSError):
        sock.sendall(data)
    sock.setblocking(False)
    return sock


def has_ended(number: int, sock: socket.socket) -> bool:
    try:
        while answer := sock.recv(1 << 16):
            print(number, answer, flush=True)
    except (BlockingIOError, ssl.SSLWantReadError):
        return False
    except OSError as error:
        print(number, error)
    print(number, "closed", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--tls", action="store_true", help="send the start of a TLS handshake instead")
    parser.add_argument("--ca", help="first finish a TLS handshake, trusting this file")
    parser.add_argument("--whole", action="store_true", help="wait until each has sent all")
    parser.add_argument("--drip", action="store_true", help="then send a byte a second")
    parser.add_argument("--tell", action="store_true", help="then print what each gets, by its number")
    args = parser.parse_args()

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    data = client_hello()[:100] if args.tls else sys.stdin.buffer.read()
    context = ssl.create_default_context(cafile=args.ca) if args.ca else None
    sockets = {number: connect(args, context, data) for number in range(1, args.count + 1)}
    print("ready", flush=True)
    for _ in range(300):
        if args.tell:
            sockets = {number: sock for number, sock in sockets.items() if not has_ended(number, sock)}
        time.sleep(1)
        for sock in sockets.values() if args.drip else []:
            with contextlib.suppress(OSError):
                sock.send(b"x")


if __name__ == "__main__":
    main()
