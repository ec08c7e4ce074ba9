"""A scripted daemon, for what a real one does too rarely."""
import os
import socketserver
import threading

import cms
from support import MANAGER, NOWHERE, PATIENCE, Case

HEAD = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
LINE = b'{"message":"first","a key of the future":1}\n'
END = b"0\r\n\r\n"


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Scripted(Case):
    def serve(self, answer):
        """answer is bytes, or gives them for a request's first line."""
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                first = self.rfile.readline()
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(answer(first) if callable(answer) else answer)

        path = f"scripted-{os.urandom(4).hex()}.sock"
        server = socketserver.ThreadingUnixStreamServer(path, Handler)
        server.handle_error = lambda *ignored: None  # the client may have hung up
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"unix:{path}"

    def test_an_answer_cut_anywhere_is_an_error(self):
        body = chunk(LINE[:9]) + chunk(LINE[9:] + LINE)
        sized = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (2 * len(LINE))
        answers = []
        client = cms.Client(self.serve(lambda request: answers.pop()))
        for head, rest, slack in ((HEAD, body + END, len(END) - 1), (sized, 2 * LINE, 0)):
            whole = head + rest
            for size in range(len(whole) - slack):
                answers.append(whole[:size])
                with self.assertRaises((cms.PartialAnswerError, cms.UnavailableError), msg=whole[:size]):
                    list(client.search())
            answers.append(whole)
            self.assertEqual([record.message for record in client.search()], ["first", "first"])

    def test_an_error_line_follows_the_records_before_it(self):
        address = self.serve(HEAD + chunk(LINE + b'{"error":"lost the database"}\n') + END)
        records = cms.Client(address).search()
        self.assertEqual(next(records).message, "first")
        self.assertRaisesRegex(cms.PartialAnswerError, "lost the database", next, records)

    def test_another_service_is_not_taken_for_a_daemon(self):
        for answer, cause in ((b"SSH-2.0\r\n", "not HTTP"), (HEAD + chunk(b"<p>\n") + END, "not JSON"),
                              (b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 3\r\n\r\n<p>", "status 502")):
            self.assertRaisesRegex(cms.Error, cause, cms.Client(self.serve(answer)).count)

    def test_half_a_list_is_asked_for_again_elsewhere(self):
        half = self.serve(HEAD + chunk(b'{"name":"ghost","state":"up"}\n'))
        nodes = cms.Client([NOWHERE, half, MANAGER]).nodes("n[1-2]")
        self.assertEqual([node.name for node in nodes], ["n1", "n2"])

    def test_only_a_503_lets_a_batch_go_to_another_manager(self):
        def failing(status):
            return self.serve(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % status)

        self.log("moved", client=cms.Client([failing(503), MANAGER], timeout=PATIENCE))
        with self.assertRaisesRegex(cms.InsertError, "1 may have been"):
            self.log("stays", client=cms.Client([failing(500), MANAGER], timeout=0.3))
        self.assertEqual(self.stored(), ["moved"])

    def test_state_never_goes_backwards(self):
        requests = []
        answer = HEAD.replace(b"OK\r\n", b"OK\r\nCms-Change: 41\r\n") + END
        client = cms.Client(self.serve(lambda request: requests.append(request) or answer))
        self.assertEqual((client.nodes(), client.jobs()), ([], []))
        self.assertIn(b"min_change=41", requests[1])

    def test_a_slow_search_is_waited_for_and_a_hung_daemon_is_not(self):
        probed, released = threading.Event(), threading.Event()

        def slow(request):
            if request.startswith(b"GET /v1/ "):
                probed.set()
            probed.wait(PATIENCE)
            return HEAD + chunk(b'{"count":7}\n') + END

        self.assertEqual(cms.Client(self.serve(slow), timeout=2).count(), 7)
        hung = cms.Client(self.serve(lambda request: released.wait(PATIENCE) and b""), timeout=0.1)
        self.addCleanup(released.set)
        self.assertRaisesRegex(cms.UnavailableError, "no answer for 0.1 s", hung.count)

    def test_no_daemon_is_never_nothing_found(self):
        client = cms.Client([NOWHERE, "unix:neither.sock"], timeout=0.1)
        for call in (client.search, client.count, client.tail, client.nodes, client.jobs,
                     lambda: client.groups("host"), lambda: client.tail(cursor="0-0")):
            self.assertRaisesRegex(cms.UnavailableError, "nowhere.sock.*is it running.*neither.sock", call)
        with self.assertRaises(cms.InsertError) as caught:
            self.log("never", client=client)
        self.assertEqual((caught.exception.stored, caught.exception.in_doubt), (0, 0))
