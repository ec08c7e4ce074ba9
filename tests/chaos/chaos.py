"""Causes seeded faults in private clusters, and checks that nothing is lost, doubled or skipped."""

import argparse
import multiprocessing
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any

from client import Failure
from database import Galera, MariaDb
from faults import LEASE_FAULTS
from trial import NAMES, NOT_ON_GALERA, plan, run_trial, set_scene


def try_seed(database: MariaDb, folder: Path, seed: int, steps: list[str], is_doubled: bool) -> bool:
    start = time.monotonic()
    with set_scene(database, folder, seed, steps, is_doubled) as scene:
        try:
            findings = run_trial(scene, steps)
        except (Failure, OSError, KeyError, subprocess.TimeoutExpired) as failure:
            findings = [f"{type(failure).__name__}: {failure}"]
        records = sum(scene.load.acknowledged.values())
    lines = [f"seed {seed}: {'FAILED' if findings else 'ok'}, {records} records, "
             f"{scene.load.changes} changes, {time.monotonic() - start:.1f} s: {' '.join(steps)}", *findings]
    print("\n    ".join(lines + [f"its files are in {folder}"] * bool(findings)), flush=True)
    if not findings:
        database.sql(f"DROP DATABASE {scene.cluster.name}")
        shutil.rmtree(folder)
    return not findings


def steps_of(options: argparse.Namespace, seed: int) -> list[str]:
    return list(options.faults or plan(seed, options.galera, options.doubled))


def work(options: argparse.Namespace, folder: Path, taken: "Synchronized[int]", passed: Any) -> None:
    """Takes seeds until none is left. After a failure the servers may be in any state, so new ones follow."""
    database = None
    try:
        while True:
            with taken.get_lock():
                index, taken.value = taken.value, taken.value + 1
            if index >= options.runs:
                break
            seed = options.seed + index
            if not database:
                database = (Galera if options.galera else MariaDb)(options.build, folder / f"db{seed}")
                database.start()
            passed[index] = try_seed(database, folder / str(seed), seed, steps_of(options, seed),
                                     options.doubled)
            if not passed[index]:
                database.stop()
                database = None
    except KeyboardInterrupt:
        pass
    finally:
        if database:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            database.stop()
            shutil.rmtree(database.folder)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Faults: {', '.join(NAMES)}. Example: make chaos CHAOS_FLAGS='--runs 200'")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--seed", type=int, default=1, help="of the first run (default: 1)")
    parser.add_argument("--runs", type=int, default=20, help="how many (default: 20)")
    parser.add_argument("--jobs", type=int, default=3, help="how many at once (default: 3)")
    parser.add_argument("--faults", type=lambda text: text.split(","), metavar="A,B+C",
                        help="these in place of the seed's choice; C strikes while B lasts")
    parser.add_argument("--galera", action="store_true", help="on clusters of three nodes")
    parser.add_argument("--doubled", action="store_true",
                        help="with two managers, and a standby cms-triggerd under a lease")
    options = parser.parse_args()
    options.build = options.build.resolve()
    if options.seed < 0 or options.runs < 1 or options.jobs < 1:
        parser.error("--seed must be at least 0, and --runs and --jobs at least 1")
    for name in "+".join(options.faults or NAMES).split("+"):
        if name not in NAMES:
            parser.error(f"there is no fault '{name}'; --help lists them")
        if options.galera and options.faults and name == NOT_ON_GALERA:
            parser.error(f"{name} needs a single server")
        if options.faults and name in LEASE_FAULTS and not options.doubled:
            parser.error(f"{name} needs --doubled")
    return options


def main() -> int:
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="cms-chaos.")).resolve()
    taken, passed = multiprocessing.Value("i", 0), multiprocessing.Array("b", options.runs)
    workers = [multiprocessing.Process(target=work, args=(options, folder, taken, passed))
               for _ in range(min(options.jobs, options.runs))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    except KeyboardInterrupt:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()
    seeds = [options.seed + index for index in range(options.runs) if passed[index]]
    caused = Counter(name for seed in seeds for step in steps_of(options, seed) for name in step.split("+"))
    print(f"{len(seeds)} of {options.runs} runs passed, with {caused.total()} faults of {len(caused)} kinds")
    if not any(folder.iterdir()):
        folder.rmdir()
    return 0 if len(seeds) == options.runs else 1


if __name__ == "__main__":
    sys.exit(main())
