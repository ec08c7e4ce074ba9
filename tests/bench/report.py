"""The table of figures: ours beside a peer's, their ratio, and whether it meets its target."""

from dataclasses import dataclass

from measures import Figures
from searches import SEARCHES

LABELS = {"cms": "cms", "rsyslog": "rsyslog+ommysql", "victorialogs": "VictoriaLogs",
          "discarding": "librelp, discarding", "sql": "SQL", "sec": "SEC", "direct": "cms without a relay",
          "babeltrace2": "babeltrace2 -o dummy"}


@dataclass(frozen=True)
class Row:
    title: str
    measure: str
    peer: str | None = None
    at_least: float | None = None  # of the ratio to the peer, or without one of the figure itself
    at_most: float | None = None
    ours: str = "cms"


def search_rows() -> list[Row]:
    rows = []
    for search in SEARCHES:
        target = None if search.name in ("hour", "newest") else 1
        rows += [Row(f"{search.title}, ms", search.name, "victorialogs", at_most=target),
                 Row(f"{search.title}, ms", search.name, "rsyslog")]
    return rows


ROWS = [
    Row("TCP syslog until searchable, a second", "ingest", "rsyslog", at_least=10),
    Row("TCP syslog until searchable, a second", "ingest", "victorialogs", at_least=2),
    Row("RELP with window 1024, a second", "relp", "discarding", at_least=0.6),
    Row("Through a relay until searchable, a second", "relay", "direct"),
    Row("Messages that a relay forwards in a second of one core", "relay-core"),
    Row("Bytes a message from a relay to its parent", "relay-bytes"),
    Row("Bytes on disk a message", "disk", "victorialogs", at_most=1),
    Row("Bytes on disk a message", "disk", "rsyslog"),
    Row("The same for a quiet cluster", "disk", "cms", at_most=1.25, ours="quiet"),
    Row("The same, once its day is over", "disk", "cms", at_most=1.25, ours="quiet, day over"),
    *search_rows(),
    Row("Peak memory of the manager, MB", "memory", at_most=200),
    Row("Peak memory of the manager, MB", "memory", "victorialogs"),
    Row("Peak memory of our MariaDB, MB", "memory", ours="cms mariadbd"),
    Row("100 tails, a node each: p99, ms", "tail-own", at_most=100),
    Row("100 tails, a node each: lost", "tail-own-lost", at_most=0),
    Row("100 tails of everything: p99, ms", "tail-all", at_most=100),
    Row("100 tails of everything: lost", "tail-all-lost", at_most=0),
    Row("cms log from a script, ms", "log", at_most=10),
    Row("Grouping accuracy, with Drain's as the target", "grouping", at_least=0.869),
    Row("Count of nodes by state through libcms, ms", "state-count", "sql", at_most=0.1),
    Row("One node's state, ms", "state-one", at_most=1),
    Row("A change, until another mirror shows it, ms", "state-seen", at_most=200),
    Row("Failing over from a hung mirror, ms", "state-failover", at_most=2000),
    Row("Setting a tenth of the nodes, ms", "state-set", at_most=1000),
    Row("Peak memory of a mirror, MB", "state-memory", at_most=200),
    Row("Post-mortem of a job of 64 nodes and 4 hours, ms", "post-mortem", at_most=300),
    Row("Summarizing a kernel trace, ms", "trace", "babeltrace2", at_most=1.5),
    Row("A line until its action starts, at 10,000 a second: p99, ms", "action", at_most=100),
    Row("TCP syslog through 200 rules, a second", "rules", at_least=200_000),
    Row("The same on a shorter input", "rules-short", "sec", at_least=20),
    Row("CPU time of the trigger daemon a message, microseconds", "rules-cpu"),
    Row("Firings of the 200 rules, which must be the same", "rules-fired", "sec"),
    Row("The agent with its default monitors, % of a core", "agent-cpu", at_most=0.1),
    Row("Peak memory of the agent, MB", "agent-memory", at_most=10),
    Row("The head with all simulated agents, cores", "agents-head", at_most=0.5),
    Row("Peak memory of its manager, MB", "agents-memory"),
    Row("A task for all of them, until the last result, ms", "agents-task"),
    Row("Ten times as much: ingest, a second", "ingest", "cms", at_least=0.8, ours="grown"),
    Row("Ten times as much: peak memory, MB", "memory", at_most=200, ours="grown"),
    Row("Ten times as much: peak memory, MB", "memory", "cms", ours="grown"),
    Row("Ten times as much: one hour, ms", "hour", "cms", at_most=2, ours="grown"),
    Row("Ten times as much: the newest 100, ms", "newest", "cms", at_most=2, ours="grown"),
]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def judgement(row: Row, value: float) -> list[str]:
    unit = "x" if row.peer else ""
    if row.at_least is not None:
        return [f">= {row.at_least:g}{unit}", "met" if value >= row.at_least else "MISSED"]
    if row.at_most is not None:
        return [f"<= {row.at_most:g}{unit}", "met" if value <= row.at_most else "MISSED"]
    return ["", ""]


def table_rows(figures: Figures) -> list[list[str]]:
    """A row whose peer did not run is shown without it, unless another row has that figure."""
    table = []
    for title in dict.fromkeys(row.title for row in ROWS):
        rows = [row for row in ROWS if row.title == title and row.ours in figures.get(row.measure, {})]
        complete = [row for row in rows if not row.peer or row.peer in figures[row.measure]]
        for row in complete or rows[:1]:
            ours, theirs = figures[row.measure][row.ours], figures[row.measure].get(row.peer or "")
            if row.peer and theirs:
                rest = [LABELS[row.peer], number(theirs), number(ours / theirs) + "x"]
                table.append([title, number(ours), *rest, *judgement(row, ours / theirs)])
            else:
                verdict = ["", ""] if row.peer else judgement(row, ours)
                table.append([title, number(ours), "", "", "", *verdict])
    return table


def render(figures: Figures) -> str:
    """As Markdown, with aligned columns."""
    table = [["Measure", "cms", "Beside", "Theirs", "Ratio", "Target", ""], *table_rows(figures)]
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, cells, widths)) + " |" for cells in table)
