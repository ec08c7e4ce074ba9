"""Senders that retry as real ones do, and remember what was acknowledged. A message is like "relp-17."."""

import itertools
import json
import random
import socket
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from client import PATIENCE_SECONDS, Failure, wait_for
from cluster import MIRRORS, Cluster

BATCH_SENDERS = ["manager", "relay", "agent"]
PAUSE_SECONDS = 0.1
Step = Callable[[random.Random], None]


def message(sender: str, number: int) -> str:
    return f"{sender}-{number}."


class RelpSession:
    """librelp does not tell its caller which messages were acknowledged, so this speaks the protocol."""

    def __init__(self, address: tuple[str, int]) -> None:
        with socket.create_connection(address, PATIENCE_SECONDS) as connection:
            self.stream = connection.makefile("rwb")
        self.number = 0

    def send(self, command: str, text: str) -> None:
        self.number += 1
        self.stream.write(f"{self.number} {command} {len(text)} {text}\n".encode())
        self.stream.flush()

    def read_word(self) -> bytes:
        word = b""
        while (byte := self.stream.read(1)) not in b" \n":
            word += byte
        return word

    def await_answer(self) -> None:
        _, command, length = (self.read_word() for _ in range(3))
        if command != b"rsp" or not self.stream.read(int(length or 0) + 1).startswith(b"200"):
            raise ConnectionError("no acknowledgement")


class Load:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.cluster = cluster
        batch_senders = cluster.with_twins(*BATCH_SENDERS)
        files = dict(zip(["file", "other_file"], cluster.consoles.values()))
        self.acknowledged = dict.fromkeys([*batch_senders, "relp", *files], 0)  # each has 1 to this
        self.resent: Counter[str] = Counter()  # RELP messages, each time that one went unanswered
        self.unsynced: set[str] = set()  # RELP messages that a power cut found not yet synced
        self.changes = 0
        self.batches: Counter[str] = Counter()
        self.errors: list[Exception] = []
        self.relp: RelpSession | None = None
        self.relp_targets = itertools.cycle(cluster.relp.values())  # the next after each failure
        self.stopping = threading.Event()
        steps: list[Step] = [partial(self.post, name) for name in batch_senders]
        steps += [self.send_relp, *(partial(self.append_lines, *file) for file in files.items()),
                  self.change_state]
        self.steps = [(step, random.Random(f"{seed} {i}")) for i, step in enumerate(steps)]
        self.threads = [threading.Thread(target=self.repeat, args=step, daemon=True) for step in self.steps]

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def repeat(self, step: Step, rng: random.Random) -> None:
        try:
            while not self.stopping.wait(rng.uniform(0, 2 * PAUSE_SECONDS)) and not self.cluster.is_closed:
                step(rng)
        except Exception as error:
            self.errors.append(error)

    def check(self) -> None:
        self.cluster.check_alive()
        if self.errors:
            raise Failure(f"a sender failed: {self.errors[0]!r}")

    def finish(self) -> None:
        """Whatever was sent is acknowledged once this returns."""
        self.stopping.set()
        wait_for("the senders to finish", lambda: not any(thread.is_alive() for thread in self.threads))
        self.check()

    def send_once(self) -> None:
        """From each sender, while their threads do not run."""
        for step, rng in self.steps:
            step(rng)

    def await_progress(self) -> None:
        before, changes = dict(self.acknowledged), self.changes

        def has_moved() -> bool:
            self.check()
            return self.changes > changes and all(self.acknowledged[name] > before[name] for name in before)
        wait_for("every sender to be answered", has_moved)

    def next_messages(self, sender: str, rng: random.Random) -> list[str]:
        return [message(sender, self.acknowledged[sender] + 1 + i) for i in range(rng.randint(1, 5))]

    def deliver(self, daemons: list[str], path: str, body: str, rng: random.Random) -> None:
        """Now and then it acts as though the answer were lost."""
        for _ in range(2 if rng.random() < 0.1 else 1):
            wait_for(f"an answer to {path}",
                     lambda: self.cluster.is_closed or self.cluster.call(rng.choice(daemons), path, body))

    def post(self, daemon: str, rng: random.Random) -> None:
        messages = self.next_messages(daemon, rng)
        self.batches[daemon] += 1
        body = "\n".join(json.dumps({"program": "load", "host": "n1", "message": text}) for text in messages)
        self.deliver([daemon], f"/v1/log?client=load&batch={self.batches[daemon]}", body, rng)
        self.acknowledged[daemon] += len(messages)

    def try_relp(self, waiting: list[str]) -> bool:
        sent = False
        try:
            if not self.relp:
                self.relp = RelpSession(next(self.relp_targets))
                self.relp.send("open", "relp_version=0\ncommands=syslog")
                self.relp.await_answer()
            sent = True
            for text in waiting:
                self.relp.send("syslog", f"<13>1 - n1 load - - - {text}")
            while waiting:
                self.relp.await_answer()
                waiting.pop(0)
                self.acknowledged["relp"] += 1
        except OSError:
            self.resent.update(waiting if sent else [])
            self.relp = None
        return not waiting or self.cluster.is_closed

    def send_relp(self, rng: random.Random) -> None:
        wait_for("RELP's answer", partial(self.try_relp, self.next_messages("relp", rng)))

    def append_lines(self, sender: str, path: Path, rng: random.Random) -> None:
        messages = self.next_messages(sender, rng)
        with open(path, "a") as file:
            file.write("\n".join(messages) + "\n")
        self.acknowledged[sender] += len(messages)

    def change_state(self, rng: random.Random) -> None:
        step = self.changes + 1
        body = {"nodes": "n2", "state": rng.choice(["up", "drain", "down"]), "reason": f"change-{step}"}
        self.deliver(MIRRORS, f"/v1/node/set?request=load-{step}", json.dumps(body), rng)
        self.changes = step
