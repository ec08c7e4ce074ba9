"""Seeded random searches of an imported workload: cms search, the view log and a plain scan must agree."""

import collections
import json
import random
import re
import subprocess
import sys

SEVERITIES = "emerg alert crit err warning notice info debug".split()
Line = collections.namedtuple("Line", "time host program severity message")


def read_lines(path):
    for text in open(path):
        pri, time, host, program, _, _, _, message = text.rstrip("\n").split(" ", 7)
        yield Line(time, host, program, int(pri[1:-2]) % 8, message)


def cms(*arguments):
    done = subprocess.run(["cms", *arguments], stdout=subprocess.PIPE, text=True)
    found = done.stdout.strip() not in ("", "0") or arguments[0] == "sql"
    assert done.returncode == (0 if found else 1), arguments
    return done.stdout.splitlines()


def quoted(text):
    return f"_utf8mb4 x'{text.encode().hex()}'"


def text_condition(rng, line):
    start = rng.randrange(len(line.message))
    text = line.message[start:start + rng.randrange(3, 25)]
    kind = rng.randrange(5)
    if kind == 0:
        return ["--not", text], f"INSTR(message, {quoted(text)}) = 0", lambda x: text not in x.message
    if kind == 1:
        return (["-i", "--", text.swapcase()], f"INSTR(LOWER(message), {quoted(text.lower())})",
                lambda x: text.lower() in x.message.lower())
    if kind == 2:
        word = rng.choice(re.findall(r"\w+", line.message))
        regex = re.compile(rf"\b{word}\b")
        return ["--word", word], f"message REGEXP {quoted(regex.pattern)}", lambda x: regex.search(x.message)
    if kind == 3:
        regex = re.compile(re.sub(r"\d+", r"\\d+", re.escape(text)))
        sql = f"message REGEXP {quoted(regex.pattern)}"
        return ["-e", regex.pattern], sql, lambda x: regex.search(x.message)
    return ["--", text], f"INSTR(message, {quoted(text)})", lambda x: text in x.message


def conditions(rng, line, lines):
    """Each is its options, its SQL and its test. The text comes last, since it may follow --."""
    low = max(int(line.host[3:]) - rng.choice([0, 3, 400]), 0)
    hosts = f"nid{low:05d}", line.host
    since, until = rng.choice(lines).time, rng.choice(lines).time
    since, until = min(since, until), max(since, until)
    words = ", ".join(f"'{word}'" for word in SEVERITIES[:line.severity + 1])
    choices = [
        (["-w", f"nid[{hosts[0][3:]}-{hosts[1][3:]}]"], f"host BETWEEN '{hosts[0]}' AND '{hosts[1]}'",
         lambda x: hosts[0] <= x.host <= hosts[1]),
        (["-t", line.program], f"program = '{line.program}'", lambda x: x.program == line.program),
        (["-p", SEVERITIES[line.severity]], f"severity IN ({words})", lambda x: x.severity <= line.severity),
        (["--since", since], f"time >= '{since[:-1]}'", lambda x: x.time >= since),
        (["--until", until], f"time < '{until[:-1]}'", lambda x: x.time < until),
    ]
    chosen = [choice for choice in choices if rng.random() < 0.35]
    return chosen + [text_condition(rng, line)] * (rng.random() < 0.8)


def records(*arguments):
    found = [json.loads(text) for text in cms("search", "--json", *arguments)]
    return [(r["time"], r["host"], r["message"], r.get("context", False)) for r in found]


def shown(lines, matches=None):
    return [(x.time, x.host, x.message, matches is not None and x not in matches) for x in lines]


def with_context(lines, matches, reach):
    by_host = collections.defaultdict(list)
    for line in lines:
        by_host[line.host].append(line)
    near = set()
    for own in by_host.values():
        for at, line in enumerate(own):
            if line in matches:
                near.update(own[max(at - reach, 0):at + reach + 1])
    return [line for line in lines if line in near]


def check_groups(rng, options, matches):
    getters = {"host": lambda x: x.host, "program": lambda x: x.program,
               "minute": lambda x: x.time[:17] + "00Z", "severity": lambda x: SEVERITIES[x.severity]}
    keys = rng.sample(sorted(getters), rng.choice([1, 2]))
    want = collections.defaultdict(list)
    for line in matches:
        want[tuple(getters[key](line) for key in keys)].append(line.time)
    groups = [json.loads(text) for text in cms("search", "--json", "--by", ",".join(keys), *options)]
    got = {tuple(group[key] for key in keys): (group["count"], group["first"], group["last"])
           for group in groups}
    assert got == {label: (len(times), times[0], times[-1]) for label, times in want.items()}, (keys, options)
    order = [(group.get("minute"), -group["count"]) for group in groups]
    assert order == sorted(order), (keys, options)


def check(rng, lines):
    chosen = conditions(rng, rng.choice(lines), lines)
    options = [option for condition in chosen for option in condition[0]]
    matches = [line for line in lines if all(condition[2](line) for condition in chosen)]
    where = " AND ".join(["TRUE"] + [condition[1] for condition in chosen])

    assert records(*options) == shown(matches), options
    assert cms("search", "--count", *options) == [str(len(matches))], options
    rows = cms("sql", f"SELECT time, host, message FROM log WHERE {where}")
    assert sorted(rows) == [f"{x.time[:-1].replace('T', ' ')}\t{x.host}\t{x.message}" for x in matches], where
    limit, reach = rng.choice([1, 7, 300, 100000]), rng.choice([1, 2, 5])
    assert records("-n", str(limit), *options) == shown(matches[-limit:]), (limit, options)
    newest = set(matches[-limit:])
    expected = shown(with_context(lines, newest, reach), newest)
    assert records("-n", str(limit), "-C", str(reach), *options) == expected, (limit, reach, options)
    check_groups(rng, options, matches)
    return bool(matches)


def main(path, seed, rounds):
    rng, lines = random.Random(seed), list(read_lines(path))
    found = sum(check(rng, lines) for _ in range(rounds))
    assert found >= rounds // 2, f"only {found} of {rounds} searches had matches"


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
