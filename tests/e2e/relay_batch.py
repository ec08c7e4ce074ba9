"""relay_batch.py MESSAGE FIELDS...: prints a relay's batch, with a record for each FIELDS as it is spelt."""
import struct
import sys
import time
import zlib

USER_NOTICE = 13


def record(message, fields):
    now = time.time_ns() // 1000
    names = [b"n1", b"", b"", b"", b"", b"", b""]  # the host, and the other parts whose length is one byte
    head = struct.pack("<qqIBBB", now, now, 1, USER_NOTICE, 0, 0) + bytes(map(len, names))
    return head + struct.pack("<II", len(fields), len(message)) + b"".join(names) + fields + message


records = b"".join(record(sys.argv[1].encode(), fields.encode()) for fields in sys.argv[2:])
sys.stdout.buffer.write(struct.pack("<I", len(records)) + zlib.compress(records))
