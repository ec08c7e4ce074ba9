"""cms behind a relay, which takes the syslog and forwards it over TLS."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

from processes import accepts, cpu_seconds_of, free_port
from system import Setup
from system_cms import Cms


class RelayedCms(Cms):
    name = "relayed"

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(setup, folder, cleanup)
        self.runner.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost",
                         "-addext", "subjectAltName=DNS:localhost", "-keyout", folder / "tls.key",
                         "-out", folder / "tls.pem"])
        parent = f'"https://localhost:{free_port()}"'
        self.stack.run("down")
        self.stack.config.write_text(
            self.stack.config.read_text()
            .replace("access = {", 'access = { tls = { cert_file = "tls.pem"; key_file = "tls.key"; };')
            .replace("logmgr = {\n  listen = [", f"logmgr = {{\n  listen = [ {parent},"))
        self.stack.run("up")
        self.syslog_port = free_port()
        self.relay_config = folder / "relay.conf"
        self.relay_config.write_text(f"""
            client = {{ managers = "unix:relay.sock"; token_file = "token";
                        tls = {{ ca_file = "tls.pem"; }}; }};
            logmgr = {{ parent = {parent}; listen = "unix:relay.sock"; journal = {{ dir = "relay"; }};
                        inputs = ( {{ type = "tcp"; port = {self.syslog_port}; }} ); }};""")
        relay = self.runner.background([setup.build / "bin/cms-logmgrd", "--config", self.relay_config],
                                       stderr=subprocess.DEVNULL)
        self.pid = cleanup.enter_context(relay).pid
        self.runner.wait_until("the relay to listen", lambda: accepts(self.syslog_port), seconds=30)

    def relay_core_seconds(self) -> float:
        return max(cpu_seconds_of(self.pid), 0.01)  # a short run may end within one tick

    def forwarded_bytes(self) -> int:
        status = self.runner.run([self.stack.program, "--config", self.relay_config, "status", "--json"])
        return int(json.loads(status)["relay"]["bytes"])
