"""planted.py BUILD FOLDER: harms a sound cluster, step by step, and expects the checker to notice."""

import random
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from checker import check
from cluster import Cluster
from database import MariaDb
from load import Load
from trial import set_scene


def move_tails_cursor(cluster: Cluster, load: Load) -> None:
    cluster.end("tail", signal.SIGTERM)
    load.post("manager", random.Random(1))
    cluster.cms("tail", "--cursor", f"{cluster.folder}/tail.cursor", "--until", f"@{cluster.now() + 1:.0f}")
    cluster.start("tail")


def remove_rules_state(cluster: Cluster, load: Load) -> None:
    cluster.end("triggerd", signal.SIGTERM)
    load.post("manager", random.Random(1))
    (cluster.folder / "triggerd/state").unlink()
    cluster.start_all()


def copy_block(cluster: Cluster, load: Load) -> None:
    cluster.sql("CREATE TEMPORARY TABLE copy SELECT * FROM block; UPDATE copy SET id = id + 1000; "
                "INSERT INTO block SELECT * FROM copy")


def delete_blocks(cluster: Cluster, load: Load) -> None:
    cluster.sql("DELETE FROM block")


def remove_change(cluster: Cluster, load: Load) -> None:
    cluster.sql("DELETE FROM node_event WHERE reason = 'change-1'")


def skip_a_mirror(cluster: Cluster, load: Load) -> None:
    cluster.sql("UPDATE node SET type = 'planted' WHERE name = 'n1'")
    cluster.end("stated-2", signal.SIGTERM)
    cluster.start("stated-2")


PLANTS: list[tuple[Callable[[Cluster, Load], None], str]] = [
    (move_tails_cursor, "tail skipped"),
    (remove_rules_state, "rules skipped"),
    (remove_change, "history lost"),
    (skip_a_mirror, "mirrors disagree"),
    (copy_block, "store doubled"),
    (delete_blocks, "store lost"),
]


def main(build: Path, folder: Path) -> None:
    database = MariaDb(build, folder / "database")
    try:
        database.start()
        with set_scene(database, folder / "run", 1, []) as scene:
            scene.cluster.start_all()
            findings = check(scene.cluster, scene.load)
            assert not findings, findings
            for plant, kind in PLANTS:
                assert not any(text.startswith(kind) for text in findings), (kind, findings)
                plant(scene.cluster, scene.load)
                findings = check(scene.cluster, scene.load)
                assert any(text.startswith(kind) for text in findings), (kind, findings)
                print(f"found: {kind}")
    finally:
        database.stop()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
