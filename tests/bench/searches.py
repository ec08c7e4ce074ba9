"""The searches that are timed: how each system is asked, and what a plain scan says the answer is."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

FIRST_DAY = "2025-06-02"
HOUR = (f"{FIRST_DAY}T12:00:00", f"{FIRST_DAY}T13:00:00")
NEWEST = 100

# What every system's output is reduced to: how many messages there are of each key.
Answer = dict[str, int]


class Line(NamedTuple):
    time: str
    host: str
    message: str


class Shape(Enum):
    RECORDS = auto()
    NEWEST_RECORDS = auto()
    HOSTS = auto()
    TOTAL = auto()

    def key(self, host: str, message: str) -> str:
        return "total" if self is Shape.TOTAL else host if self is Shape.HOSTS else f"{host} {message}"

    def reduce(self, rows: Iterable[dict[str, Any]]) -> Answer:
        """A row has some of time, host, message and count. Folded repeats count as what they stand for."""
        if self is Shape.NEWEST_RECORDS:
            ordered = sorted(rows, key=lambda row: str(row["time"]).rstrip("Z"))
            rows = [{**row, "count": 1} for row in ordered for _ in range(row.get("count", 1))][-NEWEST:]
        answer: Counter[str] = Counter()
        for row in rows:
            answer[self.key(row.get("host", ""), row.get("message", ""))] += int(row.get("count", 1))
        return dict(+answer)


@dataclass(frozen=True)
class Search:
    name: str
    title: str
    shape: Shape
    matches: Callable[[Line], bool]
    cms: list[str]
    logsql: str
    sql: str | None  # None: the database has no such thing


WORD = re.compile(r"\bb200000000070f0f\b")
SELECT = "SELECT JSON_OBJECT('time', time, 'host', host, 'message', message) FROM event"
COUNT = "SELECT JSON_OBJECT('count', COUNT(*)) FROM event"

SEARCHES = [
    Search("word", "Rare word", Shape.RECORDS,
           lambda line: "b200000000070f0f" in line.message and bool(WORD.search(line.message)),
           ["--word", "b200000000070f0f"], "b200000000070f0f",
           f"{SELECT} WHERE message LIKE '%b200000000070f0f%'"
           " AND message RLIKE '\\\\bb200000000070f0f\\\\b'"),
    Search("substring", "Rare substring", Shape.RECORDS, lambda line: "0070f0f" in line.message,
           ["0070f0f"], '~"0070f0f"', f"{SELECT} WHERE message LIKE '%0070f0f%'"),
    Search("any-case", "Rare phrase in any case", Shape.RECORDS,
           lambda line: "fallen off" in line.message.lower(),
           ["-i", "fallen off"], 'i("fallen off")', f"{SELECT} WHERE LOWER(message) LIKE '%fallen off%'"),
    Search("host", "One host's day", Shape.RECORDS, lambda line: line.host == "nid00017",
           ["-w", "nid00017"], "hostname:=nid00017", f"{SELECT} WHERE host = 'nid00017'"),
    Search("count", "Count of a phrase", Shape.TOTAL, lambda line: "rc = -107" in line.message,
           ["--count", "rc = -107"], '"rc = -107" | stats count() count',
           f"{COUNT} WHERE message LIKE '%rc = -107%'"),
    Search("by-host", "Counts by host", Shape.HOSTS, lambda line: True,
           ["--by", "host"], "* | stats by (hostname) count() count",
           "SELECT JSON_OBJECT('host', host, 'count', COUNT(*)) FROM event GROUP BY host"),
    # The systems draw patterns differently, so only the total can agree. The peer is spared printing them.
    Search("by-pattern", "Counts by pattern", Shape.TOTAL, lambda line: True,
           ["--by", "pattern"], "* | collapse_nums | stats by (_msg) count() n | stats sum(n) count", None),
    Search("hour", "Count of a phrase in one hour", Shape.TOTAL,
           lambda line: HOUR[0] <= line.time < HOUR[1] and "session opened" in line.message,
           ["--count", "--since", HOUR[0] + "Z", "--until", HOUR[1] + "Z", "session opened"],
           f'_time:[{HOUR[0]}Z, {HOUR[1]}Z) "session opened" | stats count() count',
           f"{COUNT} WHERE time >= '{HOUR[0]}' AND time < '{HOUR[1]}' AND message LIKE '%session opened%'"),
    Search("newest", f"The newest {NEWEST}", Shape.NEWEST_RECORDS, lambda line: True,
           ["-n", str(NEWEST)], f"* | sort by (_time desc) limit {NEWEST}",
           f"{SELECT} ORDER BY time DESC LIMIT {NEWEST}"),
]
