"""Compares what was acknowledged with what the store, the tail, the rules and the mirrors have."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from client import Failure, Row, wait_for
from cluster import MIRRORS, Cluster
from load import Load, message

MESSAGE = re.compile(r"(\w+)-(\d+)\.")
FIRINGS = "type=trigger.fired&field=trigger=each"
RUNS_PROGRAM = re.compile(r"[-05]7\.$")


def finding(kind: str, texts: Iterable[str]) -> Iterator[str]:
    if found := list(texts):
        yield f"{kind}: {len(found)}: {' '.join(found[:8])}"


def tally(rows: list[Row], prefix: str = "") -> Counter[str]:
    """The store folds a repeat into its count."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row["message"].removeprefix(prefix)] += row["count"]
    return counts


def most_stretches(missing: Iterable[str], stored: Counter[str]) -> int:
    """How many separate stretches one sender's missing messages form, at most."""
    absent, stretches, was_absent = set(missing), Counter[str](), dict[str, bool]()
    for sender, number in sorted((m[1], int(m[2])) for text in stored if (m := MESSAGE.fullmatch(text))):
        is_absent = message(sender, number) in absent
        stretches[sender] += is_absent and not was_absent.get(sender)
        was_absent[sender] = is_absent
    return max(stretches.values(), default=0)


def check_store(load: Load, stored: Counter[str]) -> Iterator[str]:
    sent = [message(name, i + 1) for name, count in load.acknowledged.items() for i in range(count)]
    yield from finding("store lost",
                       (text for text in sent if not stored[text] and text not in load.unsynced))
    yield from finding("store doubled", (text for text in sent if stored[text] > 1 + load.resent[text]))
    yield from finding("store invented", stored.keys() - set(sent))


def check_reader(name: str, seen: Counter[str], gaps: int, stored: Counter[str]) -> Iterator[str]:
    """A reader may miss one stretch for each gap that it announced."""
    if most_stretches(stored - seen, stored) > gaps:
        yield from finding(f"{name} skipped", stored - seen)
    yield from finding(f"{name} has more than the store", seen - stored)


def read_tail(cluster: Cluster) -> tuple[Counter[str], int]:
    lines = cluster.log("tail").splitlines()
    shown = Counter(line for line in lines if not line.startswith("cms"))
    return shown, sum(": gap: " in line for line in lines)


def check_programs(cluster: Cluster, fired: Counter[str]) -> Iterator[str]:
    def have_ended() -> bool:
        status = cluster.status(cluster.active_triggerd()).get("triggers")
        return bool(status) and not (status["running"] or status["waiting"] or status["unlogged"])
    wait_for("the rules' programs", have_ended)
    due = Counter({text: count for text, count in fired.items() if RUNS_PROGRAM.search(text)})
    ran = Counter((cluster.folder / "ran").read_text().split())
    yield from finding("programs ran twice", ran - due)
    rows = cluster.search("type=trigger.action&field=result=interrupted")
    interrupted = {found[0] for row in rows for found in MESSAGE.finditer(row["message"])}
    yield from finding("programs silently never ran", (due - ran).keys() - interrupted)


def check_state(cluster: Cluster, load: Load) -> Iterator[str]:
    reasons = [f"change-{i + 1}" for i in range(load.changes)]

    def fresh(mirror: str) -> list[Row] | None:
        rows = cluster.call(mirror, "/v1/nodes")
        return rows if rows and not rows[0].get("stale") else None

    def logged() -> list[str]:
        rows = cluster.search("source=state&nodes=n2&type=node.state")
        return [row["fields"]["reason"] for row in rows for _ in range(row["count"])]
    views = [wait_for(f"{mirror} to be current", lambda: fresh(mirror)) for mirror in MIRRORS]
    tables = [cluster.sql("SELECT reason FROM nodes WHERE name = 'n2'", node)
              for node in range(cluster.database.nodes)]
    if views[0] != views[1] or {views[0][-1].get("reason"), *tables} != {reasons[-1]}:
        yield f"mirrors disagree: after {reasons[-1]} they have {views} and the tables {tables}"
    history = [row["reason"] for row in cluster.rows(MIRRORS[0], "/v1/node/history?nodes=n2")
               if row["kind"] == "set"]
    wait_for("the last change's record", lambda: reasons[-1] in logged(), 0.2)
    for name, found in (("history", history), ("log of states", logged())):
        yield from finding(f"{name} lost", Counter(reasons) - Counter(found))
        yield from finding(f"{name} doubled", Counter(found) - Counter(reasons))


def await_readers(cluster: Cluster, load: Load) -> None:
    """Each sender sends once more. A journal is in order, so a reader that has those has all before them."""
    load.send_once()
    last = [message(name, count) for name, count in load.acknowledged.items()]

    def has_fired() -> bool:
        cluster.check_alive()
        rows = cluster.search(f"{FIRINGS}&detail=message&regex=%20({'|'.join(last)})")
        return tally(rows, "each: ").keys() >= set(last)

    def has_shown() -> bool:
        cluster.check_alive()
        return read_tail(cluster)[0].keys() >= set(last)
    wait_for(f"the tail to show {last}", has_shown)
    wait_for(f"the rules to fire on {last}", has_fired, 0.15)


def check(cluster: Cluster, load: Load) -> list[str]:
    """The findings. No fault may last, and the senders must be at rest."""
    await_readers(cluster, load)
    if cluster.is_doubled:  # a sender's earlier records may be in the other journal, or still on their way
        wait_for("the relay's batches in doubt",
                 lambda: not any(row["in_doubt"] for row in cluster.status("relay", "relay", "parents")))
        await_readers(cluster, load)
    stored = tally(cluster.search("program=load&detail=message"))
    fired = tally(cluster.search(f"{FIRINGS}&detail=message"), "each: ")
    missed = cluster.search("type=trigger.error&text=missed+records&count=1")[0]["count"]
    return [*check_store(load, stored), *check_reader("tail", *read_tail(cluster), stored),
            *check_reader("rules", fired, missed, stored), *check_programs(cluster, fired),
            *check_state(cluster, load)]


def check_damaged_block(cluster: Cluster, rng: random.Random) -> None:
    """Changes one byte of a block. Before and after a merge, a search must name it and give the rest."""
    def search() -> tuple[int, str, int]:
        done = cluster.cms("search", "--json")
        found = sum(json.loads(line)["count"] for line in done.stdout.splitlines())
        return found, done.stderr, done.returncode
    before = cluster.search("count=1")[0]["count"]
    place = f"1 + {rng.randrange(1 << 30)} % LENGTH(data)"
    block, held = cluster.sql(
        f"BEGIN; SELECT id, total INTO @id, @total FROM block ORDER BY CRC32(id + {rng.randrange(999)}) "
        "LIMIT 1 FOR UPDATE; "
        f"UPDATE block SET data = INSERT(data, {place}, 1, CHAR(ASCII(SUBSTR(data, {place})) ^ 16)) "
        "WHERE id = @id; COMMIT; SELECT @id, @total").split()
    for is_merged in (False, True):
        if is_merged:
            wait_for("a merge around the damaged block", lambda: cluster.cms("compact").returncode == 0)
        found, errors, status = search()
        if status == 0 and found >= before:  # a merge had read it just before
            if cluster.sql(f"SELECT COUNT(*) FROM block WHERE id = {block} AND total = {held}") == "0":
                return
        if status != 2 or f"block {block} is damaged" not in errors or found < before - int(held):
            raise Failure(f"with {held} of {before} records in the damaged block {block}, a search gave "
                          f"{found}, status {status} and '{errors.strip()}'")
