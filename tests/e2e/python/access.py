import os
from pathlib import Path

import cms
from support import NOWHERE, STACK, Case, command

TCP = f"127.0.0.1:{os.environ['HTTP_PORT']}"
TLS = os.environ["MANAGER"]
TOKEN = (STACK / "token").read_text().strip()


class Access(Case):
    def test_a_token_on_tcp_and_tls(self):
        self.log("plain", client=cms.Client(TCP, token=TOKEN))
        client = cms.Client(TLS, token_file=STACK / "token", ca_file="ca.pem")
        with client.tail(program=self.program) as tail:
            self.log("secret", client=client)
            self.assertEqual(self.take(tail, 2), ["plain", "secret"])

    def test_a_token_file_as_people_save_it(self):
        for encoding, end in (("utf-8-sig", " \r\n"), ("utf-16", "\r\n"), ("ascii", "")):
            Path("saved token").write_bytes((TOKEN + end).encode(encoding))
            self.assertEqual(cms.Client(f"http://{TCP}/", token_file="saved token").count("none such"), 0)

    def test_a_certificate_makes_an_agent(self):
        client = cms.Client(TLS, ca_file="ca.pem", cert_file="node.pem", key_file="node.key")
        client.insert(cms.Record("signed", host="n1", program=self.program))
        self.assertEqual(next(self.client.search(program=self.program)).origin, "agent:n1.cluster.example")

    def test_a_refusal_names_its_cause(self):
        reader = command("token", "create", "py", "--role", "reader").decode().strip()
        for arguments, status, cause in (({}, 401, "neither a token"), ({"token": "x" * 32}, 401, "token"),
                                         ({"token_file": "absent"}, 401, "absent: No such file"),
                                         ({"token": reader}, 403, "needs the role admin")):
            with self.assertRaisesRegex(cms.AccessError, cause) as caught:
                cms.Client(TCP, **arguments).get("/v1/tokens")
            self.assertEqual(caught.exception.status, status)
        with self.assertRaises(cms.InsertError) as caught:
            self.log("never", client=cms.Client(TCP))
        self.assertIsInstance(caught.exception.__cause__, cms.AccessError)

    def test_the_servers_name_and_authority_are_verified(self):
        for address, ca_file in ((TLS.replace("localhost", "127.0.0.1"), "ca.pem"), (TLS, "forged.pem"),
                                 (TLS, None)):
            with self.assertRaisesRegex(cms.UnavailableError, "certificate verify failed"):
                cms.Client(address, token=TOKEN, ca_file=ca_file).count()
        with self.assertRaisesRegex(cms.ConfigError, "absent.pem: No such file"):
            cms.Client(TLS, ca_file="absent.pem").count()

    def test_bad_arguments(self):
        for address in ("", "unix:", "localhost", "localhost:0", "localhost:1/v1", "::1:80", []):
            self.assertRaises(cms.ConfigError, cms.Client, address)
        self.assertRaisesRegex(cms.ConfigError, "token", cms.Client, NOWHERE, token="a\r\nOther: header")

    def test_a_socket_with_a_long_path(self):
        Path("x" * 200).symlink_to(STACK / "run")
        self.assertEqual(cms.Client(f"unix:{'x' * 200}/logmgrd.sock").count("none such"), 0)
