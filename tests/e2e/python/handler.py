import contextlib
import io
import logging
import os
import socket
from pathlib import Path

import cms
from support import MANAGER, NOWHERE, PATIENCE, STACK, Case, run_program

PROLOGUE = """
            import cms, logging, multiprocessing, os, sys
            handler = cms.Handler(cms.Client(sys.argv[1]), program=sys.argv[2], timeout=float(sys.argv[3]))
            logging.getLogger().addHandler(handler)
"""


class Unprintable:
    def __str__(self):
        raise RuntimeError("no text")


class Handler(Case):
    def attach(self, address=MANAGER, **options):
        client = cms.Client(address, timeout=PATIENCE)
        self.handler = cms.Handler(client, program=self.program, **{"timeout": PATIENCE, **options})
        self.addCleanup(self.handler.close)
        logger = logging.Logger("app.part")
        logger.addHandler(self.handler)
        return logger

    def records(self):
        self.handler.flush()
        return list(self.client.search(program=self.program))

    def run_logging(self, text, address=MANAGER, timeout=PATIENCE):
        done = run_program(PROLOGUE + text, address, self.program, str(timeout))
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_levels(self):
        logger = self.attach(facility="local2")
        for level in (5, 10, 20, 25, 30, 40, 50, 99):
            logger.log(level, "level %d", level)
        words = "debug debug info notice warning err crit crit".split()
        self.assertEqual([(record.facility, record.severity) for record in self.records()],
                         [("local2", word) for word in words])

    def test_extra_and_tracebacks(self):
        logger = self.attach()
        try:
            raise KeyError("rank")
        except KeyError:
            logger.exception("caf\udce9 failed", extra={"n": [1], "b": b"\xff", "job": 7, "o": Unprintable()})
        [record] = self.records()
        self.assertRegex(record.raw, b"(?s)^caf\xe9 failed\nTraceback .*\nKeyError: 'rank'$")
        self.assertEqual((record.job, {**record.fields, "o": "Unprintable" in record.fields["o"]}),
                         ("7", {"logger": "app.part", "n": "[1]", "b": r"\xff", "o": True}))

    def test_a_bad_call_or_a_refusal_is_only_reported(self):
        logger = self.attach(facility="nonsense")
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            logger.error("%d", "not a number")
            logger.error("refused")
            self.assertEqual((self.records(), self.handler.dropped), ([], 1))
        self.assertRegex(errors.getvalue(), "(?s)TypeError.*cms.Handler: .*dropped.*nonsense")

    def test_an_outage_keeps_what_fits_and_counts_the_rest(self):
        logger = self.attach("unix:later.sock", max_bytes=20_000)
        for i in range(1000):
            logger.warning("%d", i)
        kept = 1000 - self.handler.dropped
        self.assertTrue(50 < kept < 200, kept)
        Path("later.sock").symlink_to(STACK / "run/logmgrd.sock")
        self.handler.flush()
        self.assertEqual(self.stored(), [*map(str, range(kept)),
                                         f"{1000 - kept} log records were dropped: the queue was full"])

    def test_a_daemon_that_hangs_holds_up_no_call(self):
        with socket.socket(socket.AF_UNIX) as listener, contextlib.redirect_stderr(io.StringIO()) as errors:
            listener.bind("hung.sock")
            listener.listen()
            listener.settimeout(PATIENCE)
            logger = self.attach("unix:hung.sock", timeout=0.1)
            logger.error("taken, and never answered")
            with listener.accept()[0] as connection:
                for i in range(100):
                    logger.error("%d", i)
                self.handler.close()
                self.assertIn(b"never answered", connection.recv(65536))
                connection.setblocking(False)
                self.assertRaises(BlockingIOError, connection.recv, 1)  # it is still waiting
        self.assertEqual(self.handler.dropped, 101)
        self.assertIn("101 log records were not delivered", errors.getvalue())

    def test_the_end_of_the_program_flushes(self):
        done = self.run_logging("""
            for i in range(3000):
                logging.error("%d", i)
            """)
        self.assertEqual((self.stored(), done.stderr), ([*map(str, range(3000))], ""))

    def test_it_outlives_a_new_configuration_of_logging(self):
        self.run_logging("""
            import logging.config
            logging.error("before")
            logging.config.dictConfig({"version": 1, "disable_existing_loggers": False})
            logging.error("after")
            """)
        self.assertEqual(self.stored(), ["before", "after"])

    def test_the_end_of_the_program_tells_what_is_lost(self):
        done = self.run_logging("""
            logging.error("lost")
            """, NOWHERE, 2)
        self.assertRegex(done.stderr, "^cms.Handler: 1 log records were not delivered: .*nowhere.sock.*\n$")

    def test_children_send_their_own_records_only(self):
        self.run_logging("""
            logging.error("flushed")
            handler.flush()
            logging.error("queued")
            if not os.fork():
                logging.error("child")
                sys.exit()
            os.wait()
            worker = multiprocessing.get_context("fork").Process(target=logging.error, args=("worker",))
            worker.start()
            worker.join()
            logging.error("last")
            """)
        self.assertCountEqual(self.stored(), ["flushed", "queued", "child", "worker", "last"])
        pids = {record.pid for record in self.client.search(program=self.program)}
        self.assertEqual(len(pids - {str(os.getpid())}), 3)
