"""The figures of the agent, and of a head with many of them. All of their traffic is over TLS."""

import json
import os
import subprocess
import time
from pathlib import Path

from processes import BenchError, Command, free_port, memory_of
from system_cms import Stack

HEAD = ("logmgrd", "stated-1", "triggerd", "mariadbd")
TEMPLATE_NODE = "nid99999"  # as in agent-swarm.c
OWN_SOCKET = 'listen = [ "unix:run/logmgrd.sock"'
SETTLE_SECONDS = 12  # a heartbeat interval, and a little


def cpu_seconds(pid: int) -> float:
    """With the threads and children that have ended. A tick would be too coarse for the agent's own time."""
    children = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    own_clock = (~pid << 3) | 2  # as clock_getcpuclockid(3) makes it
    return time.clock_gettime(own_clock) + sum(map(int, children)) / os.sysconf("SC_CLK_TCK")


def cores_used(pids: list[int], seconds: float) -> list[float]:
    start, before = time.monotonic(), [cpu_seconds(pid) for pid in pids]
    time.sleep(seconds)
    return [(cpu_seconds(pid) - used) / (time.monotonic() - start) for pid, used in zip(pids, before)]


def serve_tls(stack: Stack) -> Path:
    """Returns the configuration of an agent with the default monitors, whose kernel log is a quiet pipe."""
    port, folder = free_port(), stack.folder
    stack.runner.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                      "-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1",
                      "-keyout", folder / "head.key", "-out", folder / "head.pem"])
    stack.run("down")
    stack.config.write_text(
        stack.config.read_text()
        .replace("access = {", 'access = { tls = { cert_file = "head.pem"; key_file = "head.key"; };')
        .replace(OWN_SOCKET, f'{OWN_SOCKET}, "https://127.0.0.1:{port}"'))
    stack.run("up")
    (folder / "root/dev").mkdir(parents=True)
    os.mkfifo(folder / "root/dev/kmsg")
    for name in ("proc", "sys"):
        (folder / "root" / name).symlink_to(f"/{name}")
    config = folder / "agent.conf"
    config.write_text(
        f'client = {{ managers = "https://127.0.0.1:{port}"; token_file = "token";\n'
        '           tls = { ca_file = "head.pem"; }; };\n'
        f'agent = {{ name = "{TEMPLATE_NODE}"; listen = "unix:a.sock"; dir = "agent"; root = "root"; }};\n')
    return config


def nodes_judged(stack: Stack) -> int:
    return sum(json.loads(line)["state"] != "unknown" for line in stack.run("nodes", "--json").splitlines())


def measure_agent(stack: Stack, build: Path, config: Path, seconds: int) -> dict[str, float]:
    """Leaves its first readings in summary.jsonl."""
    with open(stack.folder / "root/dev/kmsg", "r+b", buffering=0), stack.runner.background(
            [build / "bin/cms-agent", "--config", config], stderr=subprocess.DEVNULL) as agent:
        stack.runner.wait_until("the agent's heartbeat", lambda: nodes_judged(stack) == 1, 0.2, 60)
        time.sleep(SETTLE_SECONDS)
        (stack.folder / "summary.jsonl").write_bytes(b"".join(
            json.dumps(json.loads(line) | {"time": None}).encode() + b"\n"
            for line in stack.run("export", "--type", "monitor.readings").splitlines()))
        figures = {"agent-cpu": 100 * cores_used([agent.pid], seconds)[0],
                   "agent-memory": memory_of(agent.pid) / 1e6}
    stack.run("node", "clear", TEMPLATE_NODE, "--source", "agent")
    return figures


def measure_head(stack: Stack, build: Path, config: Path, seconds: int, count: int) -> dict[str, float]:
    nodes = f"nid[00000-{count - 1:05d}]"
    command: Command = [build / "tests/bench/agent-swarm", config, str(count), stack.folder / "summary.jsonl"]
    with stack.runner.background(command) as swarm:
        stack.runner.wait_until("the simulated agents",
                                lambda: swarm.poll() is not None or nodes_judged(stack) >= count, 1, 300)
        time.sleep(SETTLE_SECONDS)
        cores = cores_used([stack.pid(daemon) for daemon in HEAD], seconds)
        figures = {f"agents-{daemon}": used for daemon, used in zip(HEAD, cores)}
        figures |= {"agents-head": sum(cores), "agents-memory": memory_of(stack.pid("logmgrd")) / 1e6}
        start = time.perf_counter()
        answers = stack.run("node", "ping", nodes, "--timeout", "1m", "--json").splitlines()
        figures["agents-task"] = (time.perf_counter() - start) * 1000
        if len(answers) != count or stack.run("search", "-w", nodes, "--type", "node.state", "no heartbeat"):
            raise BenchError("a simulated agent was missed, or taken for silent")
    return figures


def measure(stack: Stack, build: Path, seconds: int, count: int) -> dict[str, float]:
    config = serve_tls(stack)
    figures = measure_agent(stack, build, config, seconds)
    return figures | measure_head(stack, build, config, min(seconds, 60), count)
