"""Uses the page as a person would, on the stack that web.t has filled."""
import contextlib
import json
import multiprocessing
import os
import pwd
import re
import select
import signal
import socket
import socketserver
import subprocess
import unittest
from pathlib import Path

from browser import Browser
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

STACK = Path(os.environ["STACK"])
BASE = f"http://127.0.0.1:{os.environ['HTTP_PORT']}"
TOKEN = (STACK / "reader-token").read_text().strip()
MESSAGES = ".line .message"
MARKUP = "<img src=//elsewhere.invalid/x onerror=alert(1)>"


def cms(*arguments, **options):
    return subprocess.run(["cms", *arguments], check=True, stdout=subprocess.PIPE, text=True,
                          **options).stdout.strip()


def import_lines(program, messages):
    line = {"time": "2026-01-07T00:00:00Z", "host": "n3", "program": program}
    cms("import", "-", input="".join(json.dumps({**line, "message": text}) + "\n" for text in messages))


class Tunnel(socketserver.BaseRequestHandler):
    """As ssh -L to the manager's socket."""

    def handle(self):
        with socket.socket(socket.AF_UNIX) as manager, contextlib.suppress(ConnectionError):
            manager.connect(str(STACK / "run/logmgrd.sock"))
            while True:
                source = select.select([self.request, manager], [], [])[0][0]
                data = source.recv(1 << 16)
                if not data:
                    return
                (self.request if source is manager else manager).sendall(data)


def serve_as(server, uid):
    os.setuid(uid)
    server.serve_forever()


def setUpModule():
    global page
    page = Browser(BASE)
    unittest.addModuleCleanup(page.driver.quit)


class Page(unittest.TestCase):
    def setUp(self):
        page.base = BASE
        self.expected_errors = []
        page.open(f"token={TOKEN}")

    def tearDown(self):
        errors, requests = page.errors(), page.requests()
        self.assertEqual([error for error in errors
                          if not any(text in error for text in self.expected_errors)], [])
        self.assertTrue(requests)
        self.assertEqual([url for url in requests
                          if not url.startswith((BASE + "/", page.base + "/")) or TOKEN in url], [])

    def use_tunnel(self, uid):
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
            tunnel = multiprocessing.get_context("fork").Process(target=serve_as, args=(server, uid))
            tunnel.start()
        self.addCleanup(tunnel.kill)
        page.base = f"http://127.0.0.1:{server.server_address[1]}"

    def test_the_token_leaves_the_address_and_a_shared_one_asks_for_it(self):
        self.expected_errors = ["401"]
        self.assertEqual(page.address(), "#/search?since=1h")
        page.find(".caller button").click()
        page.open("/job?id=7")
        page.find("#token").send_keys("wrong", Keys.ENTER)
        page.expect_part(".notice", "That token was refused")
        page.find("#token").send_keys(cms("token", "create", "guest", "--role", "reader"), Keys.ENTER)
        page.expect("h1", ["Job 7"])
        page.driver.refresh()
        page.expect("h1", ["Job 7"])
        cms("token", "revoke", "guest")
        page.follow("Status")
        page.expect("h1", ["Sign in"])

    def test_search_patterns_and_context(self):
        page.press("/")
        page.press('"tick 12"', Keys.ENTER)
        page.expect_part(".empty", "No lines match")
        page.follow("Search all time")
        page.expect(MESSAGES, [f"tick {n}" for n in [*range(129, 119, -1), 12]])
        page.expect("#total", ["11 lines"])
        page.find(".line summary").click()
        page.follow("Lines before and after")
        page.expect(MESSAGES, [f"tick {n}" for n in range(79, 180)])
        page.expect(".chosen .message", ["tick 129"])
        page.open("/search?program=ticker&by=pattern")
        page.expect("tbody .meter, .pattern", ["600", "tick <*>"])
        page.follow("tick <*>")
        page.expect("#total", ["600 lines"])

    def test_a_pattern_leads_to_just_the_lines_that_it_counted(self):
        lines = {
            "shut by <*>": ["shut by 1", "shut by 2 ", "shut by /dev/sda"],
            "shut by <*> at once": ["shut by 3 at once"],
            "SHUT BY <*>": ["SHUT BY 4"],
            "not shut by <*>": ["not shut by 5"],
            "<*> ok": ["6 ok", "7 ok"],
            "a+b (é*) [<*>]\\n$ ^x?": ["a+b (é*) [8]\n$ ^x?"],
            "left <*> right": ["left right", "left 9 right"],
        }
        import_lines("like", [message for messages in lines.values() for message in messages])
        page.open("/search?program=like&by=pattern&ignore_case=1")
        links = dict(page.run("return [...document.querySelectorAll('a:has(.pattern)')]"
                              ".map(link => [link.textContent, link.hash.slice(1)])"))
        for pattern, messages in lines.items():
            page.open(links[pattern])
            page.expect(f".notice, {MESSAGES}", [text.replace("\n", "\\n") for text in reversed(messages)])
        page.open("/search?program=like&by=pattern")
        cms("log", "-t", "like", "shut by 10")
        page.follow("shut by <*>")
        page.expect("#patterns dd, #total", ["shut by <*>", "shut by <*> at once", "3 lines"])
        page.follow("All")
        page.find("#field-text").send_keys("1", Keys.ENTER)
        page.expect(f".notice, {MESSAGES}", ["shut by 10", "shut by 1"])
        page.follow("Any pattern")
        self.assertEqual(page.address(), "#/search?text=1&program=like")

    def test_a_pattern_that_is_cut_or_not_utf8_finds_its_line(self):
        for program, message in (("long", "é 1 " * 90), ("latin", "caf\udce9 1 shut")):
            cms("log", "-t", program, message)
            page.open(f"/search?program={program}&by=pattern")
            page.find(".pattern").click()
            page.expect(".notice, #total, .line .program", ["1 line", program])

    def test_a_pattern_says_so_if_other_lines_fit_it(self):
        users = ("ann", "bob", "eve", "joe")
        import_lines("unlike", ["user ann 1", *(f"user {user} has left the building" for user in users)])
        page.open("/search?program=unlike&by=pattern")
        page.follow("user ann <*>")
        page.expect_part(".chart .notice", "The table counted 1 line, but this search finds 2.")
        page.follow("Zoom out")
        page.expect(".notice, #total", ["2 lines"])

    def test_paging_neither_misses_nor_repeats_lines_with_one_stamp(self):
        page.open("/search?program=tied")
        for count in (400, 450):
            page.find("#older").click()
            page.wait(lambda: len(page.texts(MESSAGES)) == count)
        page.expect(MESSAGES, [f"tie {n}" for n in range(449, -1, -1)])
        page.expect("#older", [])

    def test_search_zoom_and_tail(self):
        page.follow("All")
        page.find("#field-program").send_keys("ticker", Keys.ENTER)
        page.expect("#total", ["600 lines"])
        page.expect(".scale", ["5 per 5s"])
        plot = page.find("#histogram")
        bar = plot.size["width"] / 120
        ActionChains(page.driver).move_to_element(plot).move_by_offset(int(bar / 2), 0).click_and_hold() \
            .move_by_offset(int(11 * bar), 0).release().perform()
        page.expect(MESSAGES, [f"tick {n}" for n in range(359, 299, -1)])
        self.assertIn("since=2026-01-05T15:35:00+05:30", page.address())
        page.settle()
        page.find("#histogram").send_keys(Keys.HOME, Keys.SHIFT, *[Keys.RIGHT] * 5, Keys.NULL, Keys.ENTER)
        page.expect(MESSAGES, ["tick 302", "tick 301", "tick 300"])
        page.settle()
        page.press("-")
        page.expect("#total", ["9 lines"])
        page.driver.back()
        page.expect("#total", ["3 lines"])
        page.follow("Live")
        page.expect("#following", ["Live"])
        self.assertEqual(page.address(), "#/live?program=ticker")
        page.expect(MESSAGES, [f"tick {n}" for n in range(599, 549, -1)])

    def test_tail_goes_on_after_a_pause(self):
        page.open("/live?program=follow")
        page.expect("#following", ["Live"])
        cms("log", "-t", "follow", "one")
        page.expect(MESSAGES, ["one"])
        page.find("#pause").click()
        cms("log", "-t", "follow", "two")
        cms("log", "-t", "other", "unwanted")
        page.expect(f"#following, {MESSAGES}", ["Paused", "one"])
        page.find("#pause").click()
        page.expect(MESSAGES, ["two", "one"])

    def test_map_to_node_to_job(self):
        page.follow("Map")
        page.expect(".cabinet h3", ["c0-0 4 nodes", "x1000 2 nodes", "Without a place 1 node"])
        page.expect("#simulated:not([hidden])", ["Simulated data"])
        page.find(".floor [title='n2: down'][data-look=down]").click()
        page.expect_part("#node", "said <b>down</b>")
        page.follow("7")
        page.expect_part("#first-failure", "First failure on n2")
        page.find(".mark.first").click()
        page.expect_part(".line[open] pre", "Kernel panic")
        page.open("/map?colour=errors&since=2026-01-01&nodes=c0-0c0s1")
        page.expect(".floor [title='n2: 2 errors'][data-look=errors-1].dimmed", [""])
        page.expect(".floor .cell:not(.dimmed)", ["", ""])

    def test_a_jobs_milestones_are_told_once_and_in_the_words_of_cms_job(self):
        told = ["submitted", "started", "step 0 ended: FAILED, exit code 3", "ended: COMPLETED, exit code 0"]
        page.open("/job?id=8")
        page.expect(".line[data-severity=info] .message", told)
        self.assertEqual(re.findall(r" job +- +(.*)", cms("job", "8")), told)
        page.find(".mark[title$='ended: COMPLETED, exit code 0']").click()
        page.expect_part(".line[open] pre", "8|ice|bob|")
        page.find(".line .repeats").click()
        page.expect_part(".line[open] dl", "2 similar lines until 2026-01-04 18:11:00, on n[1-2]")

    def test_a_small_reading_keeps_its_digits(self):
        record = {"host": "n1", "source": "monitor", "program": "m", "type": "monitor.readings",
                  "message": "readings", "fields": {"monitor": "m", "m:load": "0.04", "m:power": "12345.6"}}
        subprocess.run(["curl", "-fsS", "--unix-socket", STACK / "run/logmgrd.sock", "http://cms/v1/log",
                        "-d", json.dumps(record)], check=True, stdout=subprocess.DEVNULL)
        page.open("/node?name=n1")

        def values():
            page.driver.refresh()
            page.settle()
            return page.texts("#node .columns td:nth-child(2).number")
        self.assertEqual(page.wait(values, "the readings"), ["0.04 ", "12,345.6 "])

    def test_the_map_follows_a_change_and_a_recolour_reads_no_nodes(self):
        page.open("/map")
        self.addCleanup(cms, "node", "set", "login", "--state", "up")
        cms("node", "set", "login", "--state", "maint", "--reason", "new disk")
        page.find(".floor [title='login: maint'][data-look=maint]")
        page.expect(".attention .state", ["down", "maint"])
        page.requests()
        page.follow("Errors")
        page.find(".floor [title='n3: 0 errors'][data-look=errors-0]")
        asked = page.requests()
        self.assertIn(f"{BASE}/v1/nodes?summary=1", asked)
        self.assertNotIn(f"{BASE}/v1/nodes?", asked)
        page.follow("State")
        page.find(".floor [title='n2: down'][data-look=down]")

    def test_no_view_is_wider_than_a_phone(self):
        page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(page.driver.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        for view in ("/search", "/search?by=pattern", "/map", "/node?name=n2", "/jobs", "/job?id=7",
                     "/triggers", "/status"):
            page.open(view)
            self.assertLessEqual(page.run("return document.documentElement.scrollWidth"), 390, view)

    def test_the_keys_reach_a_node_and_back_keeps_the_place(self):
        page.open("/map")
        page.find("#field-nodes").send_keys(Keys.TAB)
        page.press(Keys.RIGHT)
        page.press(Keys.DOWN)
        page.expect_part(".glance", "c0-0c0s1n1")
        page.press(Keys.ENTER)
        page.expect("h1", ["n4"])
        page.driver.back()
        page.wait(lambda: page.run("return document.activeElement.title") == "n4: up")

    def test_markup_and_controls_stay_text(self):
        odd = f"{MARKUP}\x1b[2J\u202eab"
        shown = f"{MARKUP}\\x1b[2J\\u{{202e}}ab"
        cms("import", "-", input=json.dumps({"time": "2026-01-06T00:00:00Z", "host": odd, "program": odd,
                                             "message": f"odd {odd}", "fields": {"<i>": odd}}) + "\n")
        page.open("/search?text=odd")
        page.expect(f".line .host, .line .program, {MESSAGES}", [shown, shown, f"odd {shown}"])
        page.find(".line summary").click()
        page.expect_part(".opened dt", "<i>")
        page.follow("Lines before and after")
        page.expect(f"h1, {MESSAGES}", [shown, f"odd {shown}"])
        page.open("/live?text=odd")
        page.expect(f".line .host, {MESSAGES}", [shown, f"odd {shown}"])
        page.find(".line summary").click()
        page.find(".opened dd a").click()
        page.expect_part("h1", "<img")
        page.settle()
        self.assertEqual(page.texts("main :is(img, b, i)"), [])
        for view in ("/search?text=odd&by=host", "/search?text=odd&by=pattern", "/map", "/jobs", "/job?id=7"):
            page.open(view)
            page.expect_part("main", "<b>" if view[1] != "s" else "<img")
            self.assertEqual(page.texts("main :is(img, b, i)"), [])
            self.assertNotRegex(page.run("return document.documentElement.outerHTML"), "[\x1b\u202e]")

    def test_triggers_status_and_mistakes(self):
        self.expected_errors = ["400", "404"]
        page.open("/triggers")
        page.expect(f"tbody .meter, .line .program, {MESSAGES}", ["1", "gpu-lost", "it fired"])
        page.follow("Status")
        page.expect_part("#manager", "Connected")
        page.open("/search?since=soon")
        page.expect_part("#results .notice", "bad time 'soon'")
        page.open("/job?id=99")
        page.expect_part(".empty", "No such job")
        page.open("/nowhere")
        page.expect("h1", ["No such view"])

    def test_an_address_means_what_it_does_to_the_api(self):
        page.open("/search?text=TIE 449&ignore_case=true")
        page.expect("mark, [name=ignore_case]:checked", ["", "tie 449"])
        page.open("/search?program=ticker&by=pattern&new=0")
        page.expect(".pattern", ["tick <*>"])
        cms("log", "-w", "x2", "-p", "err", "just now")
        page.open("/map?colour=errors&since=")
        page.find(".floor [title='x2: 1 error']")

    def test_every_view_names_the_parameters_that_it_did_not_use(self):
        for view, unused in {
            "/search?program=flood&sevrity=err&constructor": ["sevrity", "constructor"],
            "/search?program=flood&by=hots&new=1": ["by=hots", "new=1"],
            "?program=flood&sevrity=err": ["sevrity"],
            "/context?host=n4&time=noon&lines=5": ["time=noon", "lines"],
            "/live?program=flood&since=1h": ["since"],
            "/map?colour=eror&since=1h&color=errors": ["colour=eror", "since=1h", "color"],
            "/node?name=n1&name=n2&<b>": ["name=n2", "<b>"],
            "/jobs?usr=bob&limit=ten": ["limit=ten", "usr"],
            "/job?id=7&start=then&step=0": ["start=then", "step"],
            "/triggers?show=action&nodes=n1": ["show=action", "nodes"],
            "/status?since=1h": ["since"],
        }.items():
            page.open(view)
            page.expect("#unused code", unused)
        page.open("/search?program=flood&sevrity=err")
        page.expect_part("#unused", "no parameter sevrity. It takes text, since, until, nodes")
        page.follow("Patterns")
        self.assertEqual(page.address(), "#/search?program=flood&by=pattern")
        page.expect("#unused", [])
        page.open("/jobs?user=bob&user=nobody")
        page.expect("#unused, [name=user], tbody td:first-child", ["", "", "8", "7"])
        page.open("/job?id=7&start=2026-01-01T00:00:00Z")
        page.expect(".notice", ["No run of this id started at 2026-01-01 05:30:00. Below is its latest run."])

    def test_a_warning_is_given_once(self):
        page.open("/search?job=99")
        page.expect(".notice", ["Warning: no job 99 is known, so only records that name it can match"])

    def test_one_match_is_a_bar_and_zooms_out_by_seconds(self):
        page.open("/search?text=tick 599")
        self.assertLess(page.find(".bar [data-layer]").size["width"], 100)
        page.follow("Zoom out")
        self.assertIn("since=2026-01-05T15:39:58+05:30", page.address())

    def test_the_context_of_a_storm_is_cut_and_says_so(self):
        line = {"time": "2026-01-01T00:00:00Z", "host": "stormy"}
        cms("import", "-", input="".join(json.dumps({**line, "message": f"{n}"}) + "\n" for n in range(3000)))
        page.open(f"/context?host=stormy&time={line['time']}")
        page.expect(MESSAGES, [f"{n}" for n in range(500)])
        page.follow("Search them")
        page.expect("#total", ["3,000 lines"])

    def test_a_forwarded_socket_needs_no_token(self):
        self.use_tunnel(os.getuid())
        page.open("/jobs")
        page.expect_part("#caller", "admin")
        page.expect("tbody td:first-child", ["8", "7"])

    def test_a_zone_that_the_manager_lacks_goes_by_its_offset(self):
        self.expected_errors = ["400"]
        script = page.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
            "source": "Intl.DateTimeFormat.prototype.resolvedOptions = () => ({ timeZone: 'Asia/Nowhere' })"})
        page.driver.refresh()
        page.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)
        page.open("/search?program=ticker&until=2026-01-05 15:31")
        page.expect(".zone, #total", ["Times in Asia/Nowhere", "60 lines"])
        page.driver.refresh()

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to act as another user")
    def test_a_user_sees_only_their_own(self):
        self.use_tunnel(pwd.getpwnam("nobody").pw_uid)
        page.open("/jobs")
        page.expect("#bar nav a", ["Search", "Live", "Jobs"])
        page.expect("tbody td:first-child", ["7"])
        page.follow("7")
        page.follow("n2")
        page.expect(f"#total, {MESSAGES}", ["1 line", "Kernel panic - not syncing"])
        page.open("/map")
        page.expect("h1", ["Not for your role"])

    # Tests run in the order of their names, and these nodes stay, so the map's tests must come before.
    def test_with_over_ten_thousand_nodes_a_set_is_counted_whole(self):
        cms("node", "import", "-", input="name,state\nz[00001-10099],up\nz10100,down\n")
        page.open("/node?name=z[00001-10100]")
        page.expect_part("#node h2", "10,100 nodes")
        page.expect("#node section:first-child td:first-child",
                    ["z10100", *(f"z{n:05}" for n in range(1, 200))])

    def test_without_the_manager_views_are_stale_and_a_new_journal_is_a_gap(self):
        self.expected_errors = ["net::ERR_", "503"]
        cms("log", "-t", "outage", "before")
        page.open("/live?program=outage")
        page.expect(MESSAGES, ["before"])
        first = page.driver.current_window_handle
        page.find("#pause").click()
        page.driver.switch_to.new_window("window")
        page.open(f"token={TOKEN}")
        page.open("/status")
        os.kill(int((STACK / "run/logmgrd.pid").read_text()), signal.SIGKILL)
        page.expect_part("#manager .notice.warning", "Stale")
        page.expect_part("#manager", "Connected")
        page.driver.close()
        page.driver.switch_to.window(first)
        page.find("#pause").click()
        page.expect("#following", ["Reconnecting"])
        (STACK / "journal").rename(STACK / "old-journal")
        cms("up", "--dir", STACK)
        cms("log", "-t", "outage", "after")
        page.expect(f"{MESSAGES}, .gap", ["after", "Lines are missing here", "before"])


unittest.main(verbosity=2)
