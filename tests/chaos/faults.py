"""The faults. Each is a context in which the trouble lasts, and fails unless it was seen to strike."""

import os
import random
import re
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from client import wait_for
from cluster import DAEMONS, DATABASE_USERS, MIRRORS, Cluster
from database import end_process, is_running
from load import Load
from proxy import Caught, Proxy, Trap

DAY = 86400
MIGRATION_STATEMENTS = 28
STALL_LOOKS = 15


@dataclass
class Scene:
    cluster: Cluster
    load: Load
    proxy: Proxy
    rng: random.Random
    note: Callable[[str], None]

    def choose(self, *choices: str) -> str:
        choice = self.rng.choice(choices)
        self.note(f"  {choice}")
        return choice

    def victim(self, name: str) -> str:
        """Either of a pair, unless one is already down. A single one costs the seed no choice."""
        pair = self.cluster.with_twins(name)
        return self.choose(*self.cluster.awake(pair)) if len(pair) > 1 else name

    def writer(self, name: str) -> str:
        """The victim of a fault of the disk, which a standby does not use."""
        return self.cluster.active_triggerd() if name == "triggerd" else self.victim(name)


Fault = Callable[[Scene], AbstractContextManager[None]]


def some_node(scene: Scene) -> int:
    return scene.rng.randrange(scene.cluster.database.nodes)


@contextmanager
def frozen(name: str, scene: Scene) -> Iterator[None]:
    cluster = scene.cluster
    pid = cluster.database.pid(some_node(scene)) if name == "database" else cluster.processes[name].pid
    os.kill(pid, signal.SIGSTOP)
    cluster.frozen.add(name)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
        cluster.frozen.remove(name)


@contextmanager
def ended(name: str, number: signal.Signals, scene: Scene) -> Iterator[None]:
    scene.cluster.end(name, number)
    yield
    scene.cluster.start(name)


def signalled(name: str, number: signal.Signals, scene: Scene) -> AbstractContextManager[None]:
    return frozen(name, scene) if number == signal.SIGSTOP else ended(name, number, scene)


def either_signalled(name: str, number: signal.Signals, scene: Scene) -> AbstractContextManager[None]:
    return signalled(scene.victim(name), number, scene)


@contextmanager
def taken_over(number: signal.Signals, scene: Scene) -> Iterator[None]:
    """The holder of the lease stays away until the standby has it."""
    with signalled(scene.cluster.active_triggerd(), number, scene):
        scene.note(f"  to {scene.cluster.active_triggerd()}")
        yield


@contextmanager
def database_ended(number: signal.Signals, scene: Scene) -> Iterator[None]:
    end_process(scene.cluster.database.pid(some_node(scene)), number)
    yield
    scene.cluster.database.start()


def catch(scene: Scene, trap: Trap, provoke: Callable[[], object] = lambda: None) -> Caught:
    def look() -> Caught | None:
        scene.load.check()
        if not trap.caught:
            provoke()
        return trap.caught
    scene.proxy.trap = trap
    return wait_for(f"a statement like {trap.at!r} after {trap.after!r}", look)


@contextmanager
def interrupted(scene: Scene, caught: Caught, how: str) -> Iterator[None]:
    if how == "late":  # the daemon is already trying again when the server gets it
        caught.client.close()
        time.sleep(scene.rng.uniform(0.1, 0.7))
    if how != "lost":
        caught.send()
    if how in ("unanswered", "late"):
        caught.swallow_answer()
    if how == "daemon dies":
        scene.cluster.end(caught.daemon)
    if how == "server dies":
        end_process(scene.cluster.database.pid(caught.node), signal.SIGKILL)
    caught.cut()
    yield
    if how == "server dies":
        scene.cluster.database.start()
    scene.cluster.start(caught.daemon)


def some_interruption(scene: Scene) -> str:
    return scene.choose("lost", "unanswered", "unanswered", "late", "daemon dies", "server dies")


def commit_cut(daemons: list[str], after: bytes, scene: Scene) -> AbstractContextManager[None]:
    trap = Trap(scene.cluster.with_twins(*daemons), after, b"COMMIT")
    return interrupted(scene, catch(scene, trap), some_interruption(scene))


@contextmanager
def merge_interrupted(scene: Scene) -> Iterator[None]:
    cluster = scene.cluster
    at = scene.choose("INSERT INTO block", "COMMIT", "COMMIT", "ALTER TABLE block REBUILD")
    trap = Trap(cluster.managers, b"" if at.startswith("ALTER") else b"DELETE FROM block", at.encode())

    def compact() -> None:
        if "compact" not in cluster.errands or cluster.errands["compact"].poll() is not None:
            cluster.call("manager", "/v1/search?count=1")  # which stores one more block
            cluster.send_on_errand("compact")
    with interrupted(scene, catch(scene, trap, compact), some_interruption(scene)):
        yield


def migration_interrupted(scene: Scene) -> AbstractContextManager[None]:
    """All find the database empty at once."""
    spare = scene.rng.randrange(MIGRATION_STATEMENTS)
    users = scene.cluster.with_twins(*DATABASE_USERS)
    trap = Trap(users, b"", b"CREATE (TABLE|OR)|INSERT IGNORE", spare)
    caught = catch(scene, trap, lambda: scene.cluster.start(*users))
    return interrupted(scene, caught, some_interruption(scene))


@contextmanager
def disk_control(link: Path, files: Path) -> Iterator[None]:
    link.symlink_to(f"{files}/")
    try:
        yield
    finally:
        link.unlink()


def complains(cluster: Cluster, name: str) -> bool:
    return bool(re.search("is full|No space left", str(cluster.status(name).get("problems"))))


@contextmanager
def disk_full(name: str, scene: Scene) -> Iterator[None]:
    name = scene.writer(name)
    with disk_control(scene.cluster.controls / "full", scene.cluster.folder / name):
        wait_for(f"{name} to say that its disk is full", lambda: complains(scene.cluster, name), 0.1)
        yield


@contextmanager
def database_disk_full(scene: Scene) -> Iterator[None]:
    """InnoDB aborts if a rollback needs a page too."""
    cluster, database, ballast = scene.cluster, scene.cluster.database, random.Random(scene.rng.random())

    def has_struck() -> bool:
        lines = (f'{{"program":"ballast","message":"{ballast.randbytes(30000).hex()}"}}' for _ in range(3))
        cluster.call("manager", "/v1/log", "\n".join(lines))
        cluster.call("manager", "/v1/search?count=1")
        return complains(cluster, "manager") or not is_running(database.pid(0))

    def stores_again() -> bool:
        if not is_running(database.pid(0)):
            scene.note("  the server aborted")
            database.start()
        return bool(cluster.call("manager", "/v1/search?count=1"))
    with disk_control(database.controls / "full", database.folder / "db/data" / cluster.name):
        wait_for("the manager to say that the database is full", has_struck, 0.1)
        yield
    wait_for("the manager to store again", stores_again, 0.2)


def unsynced_ends(cluster: Cluster, name: str) -> dict[Path, int]:
    """The files that have grown since their last sync, and their sizes then."""
    ends = {}
    for path in (cluster.folder / name).iterdir():
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        note = cluster.controls / f"synced/{status.st_ino}"
        synced = int(note.read_text() or 0) if note.exists() else 0
        if status.st_size > synced and not path.is_dir():
            ends[path] = synced
    return ends


def spoil(end: bytes, how: str, rng: random.Random) -> bytes:
    """What a disk may hold of bytes that were never synced."""
    start = rng.randrange(len(end))
    stop = rng.randint(start + 1, min(start + 512, len(end)))
    return {"gone": b"",
            "torn": end[:start],
            "zeros": end[:start] + bytes(len(end) - start),
            "noise": end[:start] + rng.randbytes(len(end) - start),
            "hole": end[:start] + bytes(stop - start) + end[stop:]}[how]


@contextmanager
def without_power(name: str, seconds: float, written: bytes, leave: Callable[[bytes], bytes],
                  scene: Scene) -> Iterator[None]:
    """The disk stalls until the daemon has written those bytes, and so many seconds more."""
    cluster, name = scene.cluster, scene.writer(name)

    def has_written() -> bool:
        with suppress(FileNotFoundError):
            return any(written in path.read_bytes()[synced:]
                       for path, synced in unsynced_ends(cluster, name).items())
        return False

    def stall() -> bool:
        """It may catch an earlier sync, behind which the daemon then waits."""
        with disk_control(cluster.controls / "stalled", cluster.folder / name):
            for _ in range(STALL_LOOKS):
                if has_written():
                    time.sleep(seconds)
                    cluster.end(name)
                    return True
                time.sleep(0.05)
        return False
    wait_for(f"{name} to write what it cannot sync", stall, 0.2)
    for path, synced in unsynced_ends(cluster, name).items():
        data = path.read_bytes()
        if name in cluster.managers:
            scene.load.unsynced.update(text.decode() for text in re.findall(rb"relp-\d+\.", data[synced:]))
        path.write_bytes(data[:synced] + leave(data[synced:]))
        scene.note(f"  {path.name}: {len(data) - synced} bytes after {synced}")
    yield
    cluster.start(name)


def power_cut(name: str, scene: Scene) -> AbstractContextManager[None]:
    how = scene.choose("gone", "torn", "zeros", "noise", "hole", "hole")
    rng = random.Random(scene.rng.random())
    return without_power(name, scene.rng.uniform(0, 0.5), b"", lambda end: spoil(end, how, rng), scene)


def power_cut_sparing_marks(name: str, text: bytes, scene: Scene) -> AbstractContextManager[None]:
    """The hole is in a sender's first unsynced record, so its later positions must not be believed."""
    return without_power(name, 0.7, text, lambda end: end.replace(text, bytes(len(text)), 1), scene)


@contextmanager
def clock_stepped(scene: Scene) -> Iterator[None]:
    step = scene.choose("5", "-5", "3600", "-3600", "midnight", "midnight", str(9 * DAY), str(-2 * DAY))
    scene.cluster.step_clock(DAY - 1 - int(scene.cluster.now()) % DAY if step == "midnight" else int(step))
    yield


# These may also strike while another fault lasts.
BRIEF_FAULTS: dict[str, Fault] = {
    **{f"kill-{name}": partial(either_signalled, name, signal.SIGKILL) for name in DAEMONS},
    **{f"term-{name}": partial(either_signalled, name, signal.SIGTERM) for name in [*DAEMONS, "tail"]},
    "step-clock": clock_stepped,
}
FAULTS: dict[str, Fault] = {
    **BRIEF_FAULTS,
    **{f"stop-{name}": partial(either_signalled, name, signal.SIGSTOP)
       for name in [*DAEMONS, "tail", "database"]},
    "kill-database": partial(database_ended, signal.SIGKILL),
    "term-database": partial(database_ended, signal.SIGTERM),
    "commit-window": partial(commit_cut, ["manager"], b"UPDATE journal_position"),
    "commit-change": partial(commit_cut, MIRRORS, b"INSERT INTO state_change"),
    "commit-feed": partial(commit_cut, MIRRORS, b"UPDATE state_feed"),
    "interrupt-merge": merge_interrupted,
    **{f"full-{name}": partial(disk_full, name) for name in ["manager", "relay", "triggerd"]},
    "full-database": database_disk_full,
    **{f"power-{name}": partial(power_cut, name) for name in ["manager", "relay", "agent", "triggerd"]},
    "power-file-manager": partial(power_cut_sparing_marks, "manager", b"file-"),
    "power-batch-agent": partial(power_cut_sparing_marks, "agent", b'"message":"agent-'),
}
# These need a doubled cluster.
LEASE_FAULTS: dict[str, Fault] = {
    "takeover-kill": partial(taken_over, signal.SIGKILL),
    "takeover-term": partial(taken_over, signal.SIGTERM),
    "takeover-stop": partial(taken_over, signal.SIGSTOP),
    "commit-save": partial(commit_cut, MIRRORS, b"REPLACE INTO trigger_state"),
}
# Whose connections a fault needs to pass the proxy, which costs CPU.
PROXIED = {"interrupt-migration": DATABASE_USERS, "interrupt-merge": ["manager"],
           "commit-window": ["manager"], "commit-change": MIRRORS, "commit-feed": MIRRORS,
           "commit-save": MIRRORS}
# The families are equally likely, so that the many kinds of signal do not crowd out the rest.
FAMILIES = [[name for name in FAULTS if re.match(pattern, name)] for pattern in (
    "kill-(?!database)", "(term|stop)-(?!database)", "(kill|term|stop)-database", "commit-", "interrupt-",
    "full-", "power-.*manager", "power-(?!.*manager)", "step-")]
