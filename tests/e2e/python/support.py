"""What the cases share. They run in the scratch folder of python.t, beside its stack."""
import os
import subprocess
import sys
import textwrap
import time
import unittest
import warnings
from pathlib import Path

import cms

SOURCE = Path(os.environ["SOURCE_DIR"])
STACK = Path(os.environ["STACK"])
MANAGER = f"unix:{STACK}/run/logmgrd.sock"
NOWHERE = "unix:nowhere.sock"
PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def command(*arguments):
    return subprocess.run(["cms", *arguments], check=True, stdout=subprocess.PIPE).stdout


def run_program(text, *arguments):
    return subprocess.run([sys.executable, "-c", textwrap.dedent(text), *arguments], capture_output=True,
                          text=True, timeout=PATIENCE)


class Case(unittest.TestCase):
    """Each logs under a program of its own. A daemon's warning that it does not expect fails it."""

    def setUp(self):
        warnings.simplefilter("error", cms.DaemonWarning)
        self.client = cms.Client(MANAGER, timeout=PATIENCE)
        self.program = self.id().rsplit(".", 1)[1]

    def log(self, *messages, client=None):
        (client or self.client).insert(cms.Record(message, program=self.program) for message in messages)

    def stored(self):
        """With folded repeats spelt out, so that a duplicate shows."""
        return [record.message for record in self.client.search(program=self.program)
                for _ in range(record.count)]

    def take(self, tail, count):
        return [tail.poll(PATIENCE).message for _ in range(count)]

    def start(self, *arguments):
        process = subprocess.Popen(arguments)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process
