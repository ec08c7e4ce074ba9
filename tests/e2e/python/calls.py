import json
import os
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone

import cms
from support import PATIENCE, STACK, Case, command, wait_until

NOON = datetime(2024, 3, 5, 12, 0, 0, 123456, timezone.utc)


class Records(Case):
    def test_every_key_comes_back(self):
        keys = dict(message="two\nlines \u2028 \"é\" \0", time=NOON, severity="crit", facility="local3",
                    host="n1", program=self.program, pid="7", msgid="M1", type="site.note", job="99",
                    fields={"a b": "c=d", "empty": ""}, source="monitor", count=3)
        self.assertEqual(self.client.insert(cms.Record(**keys)), 1)
        [record] = self.client.search(program=self.program)
        self.assertEqual({key: getattr(record, key) for key in keys}, keys)
        self.assertEqual((record.cname, record.trusted, record.message_bytes), ("c0-0c0s0n1", True, None))

    def test_defaults_are_this_process(self):
        before = datetime.now(timezone.utc)
        self.log("mine")
        [record] = self.client.search(program=self.program)
        self.assertEqual((record.host, record.pid), (socket.gethostname(), str(os.getpid())))
        self.assertTrue(before <= record.time <= datetime.now(timezone.utc))

    def test_any_bytes_are_kept(self):
        generator = random.Random(1)
        messages = [b"%d:%s." % (i, generator.randbytes(generator.randrange(200))) for i in range(300)]
        self.client.insert(cms.Record(message_bytes=data, program=self.program) for data in messages)
        self.assertEqual([record.raw for record in self.client.search(program=self.program)], messages)

    def test_stray_bytes_of_a_file_name_are_kept_and_found(self):
        self.log("no file caf\udce9", "half a pair \ud800")
        [record] = self.client.search(b"caf\xe9", program=self.program)
        self.assertEqual((record.message, record.raw), (r"no file caf\xe9", b"no file caf\xe9"))
        self.assertEqual(command("search", "-t", self.program, "--raw"),
                         b"no file caf\xe9\nhalf a pair \\ud800\n")

    def test_what_is_too_long_is_cut_and_flagged(self):
        self.client.insert([cms.Record("€" * 4_000_000, program=self.program),
                            cms.Record("b", program=self.program, fields={"long": "€" * 10**7, "k": "v"})])
        first, second = self.client.search(program=self.program)
        self.assertEqual((first.raw, first.fields["truncated"]), (("€" * 30000).encode()[:65536], "true"))
        self.assertEqual((second.fields["k"], second.fields["truncated"]), ("v", "true"))
        self.assertGreater(len(second.fields["long"]), 15000)

    def test_a_bad_record_costs_only_itself(self):
        records = [cms.Record(f"{i} {'x' * 1000}", program=self.program,
                              severity="loud" if i in (1500, 1600) else "err") for i in range(1, 2001)]
        with self.assertRaisesRegex(cms.InsertError, "record 1500: .*'loud'") as caught:
            self.client.insert(records)
        error = caught.exception
        self.assertEqual((error.stored, error.rejected, error.in_doubt), (1998, 2, 0))
        with self.assertRaisesRegex(cms.InsertError, "1 rejected, 0 stored"):
            self.client.insert(records[1499])
        self.assertEqual(self.client.insert([]), 0)
        self.assertEqual(self.client.count(program=self.program), 1998)

    def test_threads_and_children_share_a_client(self):
        self.log("before")
        child = os.fork()
        if not child:
            try:
                self.log("child")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.log, map(str, range(20))))
        self.assertCountEqual(self.stored(), ["before", "child", *map(str, range(20))])


class Searches(Case):
    @classmethod
    def setUpClass(cls):
        lines = [("n1", "err", "disk 1 a&b=c+d%", {"k": "x"}), ("n2", "err", "disk 2", {"k": "x"}),
                 ("n2", "info", "Disk 3", {"k": "y"}), ("n3", "info", "fan", {})]
        cms.Client(f"unix:{STACK}/run/logmgrd.sock").insert(
            cms.Record(message, NOON + timedelta(hours=i), severity, host=host, program="s", fields=fields)
            for i, (host, severity, message, fields) in enumerate(lines))

    def found(self, *text, **filters):
        return [record.message[:6] for record in self.client.search(*text, program="s", **filters)]

    def test_filters(self):
        self.assertEqual(self.found("a&b=c+d%", "disk"), ["disk 1"])
        self.assertEqual(self.found("disk", ignore_case=True, not_=["1", "2"]), ["Disk 3"])
        self.assertEqual(self.found(nodes="c0-0c0s0n2", field={"k": "x"}, job=None), ["disk 2"])
        self.assertEqual(self.found(since=NOON + timedelta(hours=1), until=date(2024, 3, 7), limit=2),
                         ["Disk 3", "fan"])
        self.assertEqual(self.found(since=timedelta(days=1)), [])
        self.assertEqual(self.client.count(program="s", severity="err"), 2)
        self.assertEqual(self.client.count("nothing like it"), 0)
        self.assertEqual([record.context for record in self.client.search("disk 2", program="s", context=1)
                          if record.program == "s"], [False, True])

    def test_groups(self):
        groups = self.client.groups(["severity", "fields.k"], program="s")
        self.assertEqual(groups[0], cms.Group({"severity": "err", "fields.k": "x"}, 2, NOON,
                                              NOON + timedelta(hours=1), "n[1-2]"))
        self.assertCountEqual([group.key["fields.k"] for group in groups], ["x", "y", None])
        self.assertEqual(len(self.client.groups("host,day", program="s", limit=2)), 2)
        self.assertEqual(self.client.groups(iter(["program"]), program="s")[0].key, {"program": "s"})
        self.assertEqual(self.client.count(program="s", field={"k": b"x"}), 2)

    def test_a_mistake_is_refused_at_once(self):
        with self.assertRaisesRegex(cms.RequestError, "unknown parameter 'sevrity'"):
            self.client.search(sevrity="err")
        with self.assertRaisesRegex(cms.RequestError, "loud"):
            self.client.tail(severity="loud")
        self.assertRaisesRegex(ValueError, "nodes is empty", self.client.search, nodes=[])
        self.assertRaisesRegex(TypeError, "count is not a filter", self.client.search, count=1)
        self.assertRaisesRegex(TypeError, "datetime", self.client.tail, since="5m")
        self.assertRaises(ValueError, self.client.get, "/v1/status HTTP/1.1\r\n")

    def test_nodes_and_jobs_have_every_key_of_the_command(self):
        for items, arguments in ((self.client.nodes("n[1-4]"), ["nodes", "-w", "n[1-4]"]),
                                 (self.client.jobs(), ["jobs"])):
            rows = [json.loads(line) for line in command(*arguments, "--json").splitlines()]
            self.assertEqual(len(items), 4)
            for item, row in zip(items, rows):
                values = {key: getattr(item, key) for key in row}
                self.assertEqual(json.loads(json.dumps(values, default="{:%FT%T.%fZ}".format)), row)
        self.assertEqual([job.step for job in self.client.jobs(id=4127, steps=True)], [None, "0"])
        with self.assertWarnsRegex(cms.DaemonWarning, "n77") as caught:
            self.assertEqual(self.client.nodes("n77"), [])
        self.assertEqual(caught.filename, __file__)

    def test_other_routes(self):
        silent = self.client.get("/v1/silent", for_=timedelta(minutes=5), nodes="n4")
        self.assertEqual([row["name"] for row in silent], ["n4"])


class Tails(Case):
    def test_earlier_matches_then_new_ones_then_resume(self):
        self.log("1", "2", "3")
        with self.client.tail(program=self.program, limit=2) as tail:
            self.log("4", "5")
            self.assertEqual((self.take(tail, 1), tail.cursor), (["2"], None))
            self.assertEqual(self.take(tail, 1), ["3"])
            after_earlier = tail.cursor
            self.assertEqual(self.take(tail, 1), ["4"])
        for cursor, rest in ((after_earlier, ["4", "5"]), (tail.cursor, ["5"])):
            resumed = self.client.tail(program=self.program, cursor=cursor, until=timedelta(0))
            self.assertEqual([record.message for record in resumed], rest)

    def test_a_gap_is_raised_and_the_tail_goes_on(self):
        self.log("kept")
        with self.client.tail(program=self.program, cursor="0000000000000001-0000000000000001") as tail:
            self.assertRaisesRegex(cms.GapError, "another journal", next, tail)
            self.assertEqual(self.take(tail, 1), ["kept"])
            self.assertIsNone(tail.poll())

    def test_closing_or_dropping_one_ends_its_thread(self):
        tail = self.client.tail(program=self.program)
        reader = threading.Thread(target=list, args=(tail,))
        reader.start()
        tail.close()
        reader.join(PATIENCE)
        self.client.tail(program=self.program)
        wait_until(lambda: threading.active_count() == 1)
