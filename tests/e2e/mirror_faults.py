"""Writers and readers on three mirrors, while mirrors and the database are killed: STACK SEED KILLS."""
import collections
import concurrent.futures
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time

STACK, SEED, KILLS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
MIRRORS = [1, 2, 3]
WRITERS = [f"s{SEED}w{i}" for i in range(3)]  # each has a node of that name
acknowledged = dict.fromkeys(WRITERS, 0)
answers = collections.Counter()
done = threading.Event()


def call(mirror, path, body=None):
    """The change number and the rows, or None if the mirror cannot answer now."""
    connection = http.client.HTTPConnection("cms")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.settimeout(60)
    try:
        connection.sock.connect(f"{STACK}/run/stated-{mirror}.sock")
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        rows = [json.loads(line) for line in response.read().splitlines()]
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()
    assert response.status in (200, 503), rows
    if response.status == 503 or any("error" in row for row in rows):
        return None
    return int(response.getheader("Cms-Change")), [row for row in rows if "warning" not in row]


def wait_for(get):
    deadline = time.monotonic() + 60
    while not (result := get()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def send(rng, path, body):
    """Now and then it acts as though the answer were lost."""
    first = wait_for(lambda: call(rng.choice(MIRRORS), path, json.dumps(body)))
    if rng.random() < 0.2:
        assert wait_for(lambda: call(rng.choice(MIRRORS), path, json.dumps(body))) == first


def write(node):
    rng = random.Random(node)
    while not done.is_set():
        step = str(acknowledged[node] + 1)
        state = rng.choice(["up", "drain", "down"])
        send(rng, f"/v1/node/set?request={node}-{step}", {"nodes": node, "state": state, "reason": step})
        send(rng, f"/v1/node/note?request={node}-n{step}", {"nodes": node, "note": step})
        acknowledged[node] += 1


def read(seed):
    rng, seen, steps = random.Random(seed), 0, dict.fromkeys(WRITERS, 0)
    while not done.wait(0.01):
        known = dict(acknowledged)
        answer = call(rng.choice(MIRRORS), f"/v1/nodes?nodes={','.join(WRITERS)}&min_change={seen}")
        if not answer:
            continue
        assert answer[0] >= seen
        seen = answer[0]
        for row in answer[1]:
            step = int(row.get("reason", 0))
            assert step >= steps[row["name"]], f"{row} went back from {steps}"
            assert row.get("stale") or step >= known[row["name"]], f"{row} lacks {known}"
            steps[row["name"]] = step
            answers["stale" if row.get("stale") else "fresh"] += 1


def cms(*arguments):
    return subprocess.run(["cms", *arguments], stdout=subprocess.PIPE, text=True).stdout


def has_ended(pid):
    try:
        return all("\nState:\tZ" in open(f"/proc/{pid}/task/{task}/status").read()
                   for task in os.listdir(f"/proc/{pid}/task"))
    except (FileNotFoundError, ProcessLookupError):
        return True


def kill(name):
    with open(f"{STACK}/run/{name}.pid") as file:
        pid = int(file.read())
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: has_ended(pid))


def await_rise(count, by, workers):
    goal = count() + by
    wait_for(lambda: count() >= goal or any(worker.done() for worker in workers))


def cause_faults(workers):
    rng = random.Random(SEED)
    for round_number in range(KILLS):
        await_rise(lambda: sum(acknowledged.values()), rng.randint(3, 12), workers)
        for mirror in rng.sample(MIRRORS, rng.randint(1, 2)):
            kill(f"stated-{mirror}")
        await_rise(lambda: sum(acknowledged.values()), rng.randint(1, 6), workers)
        if round_number % 3 == 1:
            kill("mariadbd")
            await_rise(lambda: answers["stale"], 1, workers)
        if round_number % 4 == 2:
            kill("logmgrd")
        subprocess.run(["cms", "up", "--dir", STACK], check=True, stdout=subprocess.DEVNULL)


def logged(node):
    records = map(json.loads, cms("search", "--json", "--source", "state", "-w", node).splitlines())
    return [(record["type"], record["message"].rsplit(" ", 1)[1]) for record in records]


def check_outcome():
    def current(mirror):
        answer = call(mirror, "/v1/nodes")
        return answer if answer and not answer[1][0].get("stale") else None

    ends = [wait_for(lambda: current(mirror)) for mirror in MIRRORS]
    assert ends[0] == ends[1] == ends[2], ends
    for node, count in acknowledged.items():
        steps = [str(step + 1) for step in range(count)]
        history = wait_for(lambda: call(1, f"/v1/node/history?nodes={node}"))[1][1:]
        assert [(row["kind"], row.get("note", row.get("reason"))) for row in history] == \
            [(kind, step) for step in steps for kind in ("set", "note")], history
        assert cms("sql", f"SELECT reason FROM nodes WHERE name = '{node}'") == f"{count}\n"
        wait_for(lambda: ("node.note", steps[-1]) in logged(node))
        assert logged(node) == [(kind, step) for step in steps for kind in ("node.state", "node.note")]


def main():
    wait_for(lambda: call(1, "/v1/node/import", "name\n" + "\n".join(WRITERS)))
    for mirror in MIRRORS:
        wait_for(lambda: len((call(mirror, f"/v1/nodes?nodes={WRITERS[0]}") or (0, []))[1]))
    with concurrent.futures.ThreadPoolExecutor(len(WRITERS) + 2) as pool:
        workers = [pool.submit(write, node) for node in WRITERS] + [pool.submit(read, i) for i in range(2)]
        try:
            cause_faults(workers)
        finally:
            done.set()
        for worker in workers:
            worker.result()
    check_outcome()
    assert answers["fresh"] and answers["stale"]
    print(f"{2 * sum(acknowledged.values())} changes; answers: {dict(answers)}")


main()
