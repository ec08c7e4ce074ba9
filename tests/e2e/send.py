"""Send standard input to a port of the test's own manager, on loopback."""

import argparse
import socket
import ssl
import sys


def connect(args: argparse.Namespace) -> socket.socket:
    family = socket.AF_INET6 if args.ipv6 else socket.AF_INET
    sock = socket.socket(family, socket.SOCK_DGRAM if args.kind == "udp" else socket.SOCK_STREAM)
    sock.connect(("::1" if args.ipv6 else "127.0.0.1", args.port))
    if args.kind != "tls":
        return sock
    context = ssl.create_default_context(cafile=args.ca)
    if args.identity:
        context.load_cert_chain(f"{args.identity}.pem", f"{args.identity}.key")
    return context.wrap_socket(sock, server_hostname="localhost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["udp", "tcp", "tls"])
    parser.add_argument("port", type=int)
    parser.add_argument("--ipv6", action="store_true")
    parser.add_argument("--ca", default="ca.pem")
    parser.add_argument("--identity", help="the client's .pem and .key files, without those endings")
    parser.add_argument("--copies", type=int, default=1, help="sockets that each send the input")
    args = parser.parse_args()

    sockets = [connect(args) for _ in range(args.copies)]
    if args.kind == "udp":
        datagram = sys.stdin.buffer.read()
        for sock in sockets:
            sock.send(datagram)
        return
    with open(0, "rb", buffering=0) as source:
        while chunk := source.read(1 << 16):
            for sock in sockets:
                sock.sendall(chunk)


if __name__ == "__main__":
    main()
