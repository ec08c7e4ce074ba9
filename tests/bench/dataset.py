"""The reference workload as a file, with the right answer to each search. Both are cached."""

import hashlib
import json
import socket
import sys
from collections import Counter, deque
from pathlib import Path

from processes import Runner
from searches import FIRST_DAY, NEWEST, SEARCHES, Answer, Line, Shape

HERE = Path(__file__).resolve().parent


def fingerprint(*sources: str) -> str:
    """Part of a cached file's name, so that a change to its sources makes a new one."""
    return hashlib.sha256(b"".join((HERE / name).read_bytes() for name in sources)).hexdigest()[:8]


def scan(path: Path) -> dict[str, Answer]:
    answers: dict[str, Counter[str]] = {search.name: Counter() for search in SEARCHES}
    scanning = [search for search in SEARCHES if search.shape is not Shape.NEWEST_RECORDS]
    newest: deque[Line] = deque(maxlen=NEWEST)
    with path.open() as lines:
        for text in lines:
            _, time, host, _, _, _, _, message = text[:-1].split(" ", 7)
            line = Line(time, host, message)
            newest.append(line)
            for search in scanning:
                if search.matches(line):
                    answers[search.name][search.shape.key(host, message)] += 1
    answers["newest"].update(Shape.RECORDS.key(line.host, line.message) for line in newest)
    return {name: dict(answer) for name, answer in answers.items()}


class Dataset:
    def __init__(self, runner: Runner, cache: Path, count: int, days: int = 1) -> None:
        self.count = count
        self.path = cache / f"workload-{count}-{days}-{fingerprint('workload.py')}.log"
        if not self.path.exists():
            print(f"Generating {count:,} messages", file=sys.stderr)
            self._generate(runner, days)

    def _generate(self, runner: Runner, days: int) -> None:
        draft = self.path.with_suffix(".draft")
        command = [sys.executable, str(HERE / "workload.py"), f"--count={self.count}", f"--start={FIRST_DAY}",
                   f"--seconds={days * 86400}"]
        runner.run(["sh", "-c", 'exec "$@" >"$0"', draft, *command])
        draft.rename(self.path)

    def answers(self) -> dict[str, Answer]:
        cached = self.path.with_suffix(f".{fingerprint('searches.py', 'dataset.py')}.json")
        if not cached.exists():
            print(f"Scanning {self.count:,} messages for the right answers", file=sys.stderr)
            cached.write_text(json.dumps(scan(self.path)))
        answers: dict[str, Answer] = json.loads(cached.read_text())
        return answers

    def warm(self) -> None:
        """Reads the file into the page cache, so that the first system does not pay for that."""
        with self.path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass

    def send(self, port: int) -> None:
        with self.path.open("rb") as file, socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendfile(file)
