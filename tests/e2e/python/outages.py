import contextlib
import logging
import os
import signal
import socket
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import cms
from support import MANAGER, PATIENCE, SOURCE, STACK, Case, command, wait_until

SECOND = "unix:second.sock"
PROXY = "unix:proxy.sock"


def is_listening(address):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address[len("unix:"):]) == 0


class Outages(Case):
    def start_second(self):
        Path("second.conf").write_text(f"""
            database = {{ socket = "{STACK}/db/mariadbd.sock"; user = "root"; }};
            logmgr = {{ listen = [ "{SECOND}" ]; journal = {{ dir = "second-journal"; }}; }};""")
        self.second = self.start("cms-logmgrd", "--config", "second.conf")
        wait_until(self.second_answers)

    def second_answers(self):
        with contextlib.suppress(cms.UnavailableError):
            return cms.Client(SECOND).count(program="none") == 0

    def kill_second(self):
        self.second.kill()
        self.second.wait()

    def start_proxy(self):
        """While the file 'doom' exists, it passes on one batch and ends before the answer."""
        proxy = self.start(sys.executable, SOURCE / "tests/e2e/drop_reply.py", "proxy.sock",
                           STACK / "run/logmgrd.sock", "doom")
        self.addCleanup(Path("proxy.sock").unlink, missing_ok=True)
        wait_until(lambda: is_listening(PROXY))
        return proxy

    def test_a_lost_receipt_stores_nothing_twice(self):
        self.start_second()
        client = cms.Client([PROXY, SECOND], timeout=PATIENCE)
        Path("doom").touch()
        proxy = self.start_proxy()
        with ThreadPoolExecutor() as pool:
            inserted = pool.submit(self.log, "once", client=client)
            proxy.wait(PATIENCE)
            self.assertEqual(self.stored(), ["once"])
            Path("doom").unlink()
            self.start_proxy()
            inserted.result()
        self.log("next", client=client)
        self.assertEqual(cms.Client([MANAGER, SECOND]).count(program=self.program), 2)

    def test_a_batch_in_doubt_is_called_so(self):
        Path("doom").touch()
        self.start_proxy()
        with self.assertRaisesRegex(cms.InsertError, "2 may have been") as caught:
            self.log("a", "b", client=cms.Client([PROXY, MANAGER], timeout=1))
        self.assertEqual((caught.exception.stored, caught.exception.in_doubt), (0, 2))

    def test_a_handler_goes_on_past_a_batch_in_doubt(self):
        self.start_second()
        Path("doom").touch()
        proxy = self.start_proxy()
        handler = cms.Handler(cms.Client([PROXY, SECOND]), program=self.program, timeout=PATIENCE)
        handler.handle(logging.makeLogRecord({"msg": "in doubt", "levelno": 40}))
        proxy.wait(PATIENCE)
        handler.handle(logging.makeLogRecord({"msg": "later", "levelno": 40}))
        wait_until(lambda: len(self.stored()) > 1)
        Path("doom").unlink()
        self.start_proxy()
        handler.close()
        self.assertEqual((self.stored(), handler.dropped), (["in doubt", "later"], 0))

    def test_two_managers_of_which_one_is_killed(self):
        self.start_second()
        second, both = cms.Client(SECOND), cms.Client([SECOND, MANAGER], timeout=PATIENCE)
        self.log("a1")
        self.log("b1", client=second)
        self.assertEqual(both.count(program=self.program), 2)
        with both.tail(program=self.program) as tail:
            self.assertEqual(self.take(tail, 2), ["a1", "b1"])
            self.log("a2")
            self.log("b2", client=second)
            self.assertCountEqual(self.take(tail, 2), ["a2", "b2"])
            cursor = tail.cursor
            self.kill_second()
            self.assertRaisesRegex(cms.DaemonWarning, "second.sock.*reconnecting", tail.poll, PATIENCE)
            self.log("a3", client=both)
            self.assertEqual(self.take(tail, 1), ["a3"])
            with self.assertWarnsRegex(cms.DaemonWarning, "may be missing.*second.sock"):
                self.assertEqual(both.count("a", program=self.program), 3)
            self.start_second()
            self.log("b3", client=second)
            self.assertEqual(self.take(tail, 1), ["b3"])
        Path("alias.sock").symlink_to("second.sock")
        resumed = cms.Client([MANAGER, SECOND, "unix:alias.sock"]).tail(
            program=self.program, cursor=cursor, until=timedelta(0))
        self.assertCountEqual([record.message for record in resumed], ["a3", "b3"])

    def test_a_manager_killed_in_a_burst(self):
        warnings.simplefilter("ignore", cms.DaemonWarning)
        messages = [f"{i} {'x' * 500}" for i in range(10_000)]
        with self.client.tail(program=self.program) as tail, ThreadPoolExecutor() as pool:
            inserted = pool.submit(self.log, *messages)
            first = self.take(tail, 1)
            os.kill(int((STACK / "run/logmgrd.pid").read_text()), signal.SIGKILL)
            wait_until(lambda: not is_listening(MANAGER))
            command("up", "--dir", STACK)
            inserted.result()
            self.log("last")
            self.assertTrue(first + self.take(tail, len(messages)) == [*messages, "last"])
        self.assertTrue(self.stored() == [*messages, "last"])
