import os
from pathlib import Path
from unittest import mock

import cms
from support import STACK, Case, run_program, wait_until


def configured(settings):
    path = Path("a folder/client.conf")
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"\ufeff# a comment\r\nclient = {{ {settings} }};")
    return cms.Client(config=path)


class Discovery(Case):
    def test_paths_count_from_the_file(self):
        client = configured(f'managers = "{os.environ["MANAGER"]}"; mirrors = "{os.environ["MIRROR"]}";'
                            'token_file = "../stack/token"; tls = { ca_file = "../ca.pem"; };')
        self.log("found", client=client)
        self.assertEqual(self.stored(), ["found"])
        self.assertEqual([node.name for node in client.nodes(state="drain")], ["n2"])

    def test_munge_serves_where_the_token_cannot_be_read(self):
        tcp = f'managers = "127.0.0.1:{os.environ["HTTP_PORT"]}"; token_file = "absent"; timeout = "60s";'
        client = configured(tcp + 'munge_socket = "../munged/sock";')
        self.log("once", client=client)
        self.log("a credential serves only once", client=client)
        self.assertEqual([record.origin[:6] for record in client.search(program=self.program)],
                         ["munge:"] * 2)
        with self.assertRaisesRegex(cms.UnavailableError, "no MUNGE credential.*absent.sock"):
            configured(tcp + 'munge_socket = "absent.sock";').count()

    def test_a_node_logs_through_its_agent(self):
        self.log("spooled", client=cms.Client(config="n9/agent.conf"))
        wait_until(self.stored)
        self.assertEqual(next(self.client.search(program=self.program)).host, "n9")

    def test_times_are_in_the_callers_zone(self):
        with mock.patch.dict(os.environ, TZ="Asia/Tokyo"):
            jobs = cms.Client().jobs(since="2024-03-05 19:30", until="2024-03-05 19:45")
        self.assertEqual([job.id for job in jobs], ["4128"])

    def test_a_bad_configuration_is_named(self):
        with self.assertRaisesRegex(cms.ConfigError, "client.conf:2.*manger"):
            configured('manger = "x";')
        with self.assertRaisesRegex(cms.ConfigError, "absent.conf"):
            cms.Client(config="absent.conf")
        with mock.patch.dict(os.environ, PATH=str(STACK)), self.assertRaisesRegex(cms.ConfigError, "PATH"):
            cms.Client()

    def test_a_handler_without_a_configuration_only_complains(self):
        done = run_program("""
            import cms, logging, os
            os.environ["CMS_CONFIG"] = "absent.conf"
            handler = cms.Handler(timeout=0)
            logging.getLogger().addHandler(handler)
            logging.error("lost")
            """)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "cms.Handler: 1 log records were not delivered")
