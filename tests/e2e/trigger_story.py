#!/usr/bin/env python3
"""trigger_story.py SEED COUNT: logs random records to the stack, and moves its clock on between them.

A second sender logs lines that no rule wants, and now and then overtakes the first inside the manager.
"""
import http.client
import json
import os
import random
import socket
import sys
import threading
import time

dice = random.Random(sys.argv[1])
clock_file = os.environ["CMS_CLOCK_FILE"]
with open(clock_file) as clock:
    offset = int(clock.read())


def chatter():
    with socket.create_connection(("127.0.0.1", int(os.environ["SYSLOG_PORT"]))) as syslog:
        while True:
            syslog.sendall(b"<30>1 - other chatter - - - nothing new\n")
            time.sleep(0.0002)


threading.Thread(target=chatter, daemon=True).start()
manager = http.client.HTTPConnection("cms")
manager.sock = socket.socket(socket.AF_UNIX)
manager.sock.connect(os.environ["STACK"] + "/run/logmgrd.sock")

for number in range(int(sys.argv[2])):
    offset += dice.choice([0, 0, 0, 1, 2, 5, 20])
    with open(clock_file + ".new", "w") as clock:
        print(offset, file=clock)
    os.rename(clock_file + ".new", clock_file)
    word = dice.choice(["error", "error", "error", "begin", "end", "beat"])
    record = {"host": f"nid{dice.choice([0, 1, 2, 64, 65, 66]):05}", "program": "story",
              "message": f"{word} on unit {dice.randrange(2)}, line {number}"}
    manager.request("POST", "/v1/log", json.dumps(record))
    assert json.load(manager.getresponse())["accepted"] == 1
