"""drop_reply.py LISTEN TARGET FLAG: passes bytes between two Unix sockets.

While the file FLAG exists, a relay's next batch reaches the target, and this program ends before the answer.
"""
import os
import select
import socket
import sys
import threading

listen_path, target_path, flag_path = sys.argv[1:]


def carry(client: socket.socket) -> None:
    with client, socket.socket(socket.AF_UNIX) as target:
        target.connect(target_path)
        is_doomed = False
        while True:
            source = select.select([client, target], [], [])[0][0]
            data = source.recv(65536)
            if not data:
                return
            if source is target and is_doomed:
                os.unlink(listen_path)
                os._exit(0)
            is_doomed |= source is client and b"&batch=" in data and os.path.exists(flag_path)
            (target if source is client else client).sendall(data)


with socket.socket(socket.AF_UNIX) as listener:
    listener.bind(listen_path)
    listener.listen()
    while True:
        threading.Thread(target=carry, args=(listener.accept()[0],), daemon=True).start()
