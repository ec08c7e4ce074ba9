"""One run: a new cluster under load, the faults that its seed chooses, and the checker."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from checker import check, check_damaged_block
from cluster import TWINS, Cluster
from database import MariaDb
from faults import BRIEF_FAULTS, FAMILIES, FAULTS, LEASE_FAULTS, PROXIED, Scene, migration_interrupted
from load import Load
from proxy import Proxy

FAMILIES_A_RUN = 4
FIRST, LAST = "interrupt-migration", "damage-block"
NOT_ON_GALERA = "full-database"  # a node that cannot apply a write leaves the cluster
NAMES = [FIRST, *FAULTS, *LEASE_FAULTS, LAST]


def plan(seed: int, on_galera: bool, is_doubled: bool) -> list[str]:
    """In "a+b", b strikes while a lasts."""
    rng = random.Random(f"plan {seed}")
    steps = [FIRST] * (rng.random() < 0.3)
    families = rng.sample(FAMILIES, FAMILIES_A_RUN)
    if is_doubled:
        families.insert(rng.randrange(FAMILIES_A_RUN), list(LEASE_FAULTS))
    for family in families:
        steps.append(rng.choice([name for name in family if not (on_galera and name == NOT_ON_GALERA)]))
        second = rng.choice(list(BRIEF_FAULTS))
        victim = second.partition("-")[2]
        has_twin = is_doubled and victim in TWINS
        is_taken = steps[-1].endswith(victim) and not steps[-1].startswith("full-") and not has_twin
        if rng.random() < 0.4 and not is_taken and not steps[-1].startswith(("commit-", "interrupt-")):
            steps[-1] += f"+{second}"
    return steps + [LAST] * (rng.random() < 0.3)


@contextmanager
def set_scene(database: MariaDb, folder: Path, seed: int, steps: list[str],
              is_doubled: bool = False) -> Iterator[Scene]:
    """No daemon runs yet."""
    with ExitStack() as cleanup:
        cluster = Cluster(database.build, folder, database, f"run{seed}", is_doubled)
        proxy, start = Proxy(), time.monotonic()
        (cluster.controls / "synced").mkdir()
        cleanup.callback(proxy.close)
        cleanup.callback(cluster.close)
        diary = cleanup.enter_context(open(folder / "faults.log", "w", buffering=1))
        rng = random.Random(seed)
        proxied = {name for fault in "+".join(steps).split("+")
                   for name in cluster.with_twins(*PROXIED.get(fault, []))}
        detours = {name: [proxy.listen(folder / f"{name}-db.sock", name, node, database.address(node))
                          for node in range(database.nodes)] for name in proxied}
        cluster.configure(detours, store=f"window_records = {rng.choice([30, 100, 32768])};")
        yield Scene(cluster, Load(cluster, seed), proxy, rng,
                    lambda text: print(f"{time.monotonic() - start:6.2f} {text}", file=diary))


def strike(scene: Scene, step: str) -> None:
    with ExitStack() as lasting:
        for name in step.split("+"):
            scene.note(name)
            if name in BRIEF_FAULTS and not step.startswith(name):
                with FAULTS[name](scene):
                    pass
            else:
                lasting.enter_context((FAULTS | LEASE_FAULTS)[name](scene))
        time.sleep(scene.rng.uniform(0, 0.5))
    scene.note("over")
    if scene.rng.random() < 0.6:  # else the next one finds the cluster still recovering
        scene.load.await_progress()


def run_trial(scene: Scene, steps: list[str]) -> list[str]:
    """The checker's findings."""
    if FIRST in steps:
        scene.note(FIRST)
        with migration_interrupted(scene):
            pass
    scene.cluster.start_all()
    scene.load.start()
    scene.load.await_progress()
    for step in steps:
        if step not in (FIRST, LAST):
            strike(scene, step)
    scene.load.finish()
    scene.note("checking")
    findings = check(scene.cluster, scene.load)
    if LAST in steps and not findings:
        scene.note(LAST)
        check_damaged_block(scene.cluster, scene.rng)
    scene.cluster.check_alive()
    scene.note("done")
    return findings
