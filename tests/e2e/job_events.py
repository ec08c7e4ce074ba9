"""Makes up jobs and reservations, and the events by which Slurm's log, jobcomp and polling would report them.

Usage: job_events.py SEED PREFIX truth|events|mixed
PREFIX starts every id and name. truth prints what happened, and events its reports in time order.
mixed prints the same reports shuffled, with a third of them repeated.
"""
import json
import random
import sys
from datetime import datetime, timezone

START = 1780000000
EPILOG = 10


def stamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def event(kind, time, job=None, **fields):
    texts = {key: stamp(value) if key in ("submit", "start", "end") else str(value)
             for key, value in fields.items()}
    record = {"time": stamp(time), "type": kind, "source": "scheduler", "message": f"{kind} {job} {texts}",
              "fields": dict(texts, scheduler="slurm")}
    return dict(record, job=job) if job else record


def report_run(rng, job, run):
    """Accounting always tells of a run; the log and polling may."""
    ending = "job.requeue" if run["state"] == "REQUEUED" else "job.end"
    if rng.random() < 0.7:
        yield event("job.submit", run["submit"] + rng.random(), job)
        yield event("job.start", run["start"] + rng.random(), job, nodes=run["nodes"])
        if ending == "job.end":
            yield event(ending, run["end"] + rng.random(), job, exit_code=run["exit_code"])
        else:  # logged after the epilog, when the job is submitted again
            yield event(ending, run["end"] + EPILOG + rng.random(), job, state="REQUEUED")
    if rng.random() < 0.7:
        if run["start"] > run["submit"]:
            yield event("job.submit", run["submit"] + rng.random(), job, cluster="c", submit=run["submit"])
        seen = {key: run[key] for key in ("submit", "start", "nodes", "user")}
        yield event("job.start", run["start"] + 9 * rng.random(), job, cluster="c", state="RUNNING", **seen)
        yield event(ending, run["end"] + 9 * rng.random(), job, cluster="c", **run)
    yield event(ending, run["end"], job, **run)


def make_job(rng, job, truth):
    """Its runs are requeues, or else the id was recycled."""
    now = START + rng.randrange(10000)
    for _ in range(rng.randint(1, 4)):
        state = rng.choice(["COMPLETED", "FAILED", "TIMEOUT", "CANCELLED", "REQUEUED", "NEW_WORD"])
        start, first = now + rng.randrange(100), rng.randint(1, 50)
        # Of a job submitted and requeued in one second, nothing tells which wait a report is about.
        end = max(start + rng.choice([0, 1, 20, 5000]), now + (state == "REQUEUED"))
        run = {"submit": now, "start": start, "end": end, "state": state,
               "exit_code": 3 * (state == "FAILED"), "user": f"u{rng.randrange(5)}",
               "nodes": f"p[{first}-{first + rng.randint(1, 9)}]"}
        truth.append([job, state, run["user"], run["nodes"], stamp(start), stamp(run["end"])])
        yield from report_run(rng, job, run)
        now = run["end"] + (EPILOG if state == "REQUEUED" else 86400)
    if rng.random() < 0.5:  # and it runs again
        start = now + rng.choice([0, 1, 50])
        truth.append([job, "RUNNING", "u9", "p1", stamp(start), ""])
        yield event("job.start", start + rng.random(), job, nodes="p1")
        yield event("job.start", start + 3, job, cluster="c", submit=now, start=start, nodes="p1", user="u9")


def make_reservation(rng, name, truth):
    """Each life is moved to other nodes, and removed before its planned end."""
    now = START + rng.randrange(10000)
    for _ in range(rng.randint(1, 3)):
        nodes, end = f"p[1-{rng.randint(2, 9)}]", now + rng.randint(10, 900)
        yield event("reservation.start", now + rng.random(), reservation=name, nodes="p60", users="root",
                    start=now, end=now + 1000)
        yield event("reservation.update", now + 5, reservation=name, nodes=nodes)
        yield event("reservation.end", end, reservation=name)
        truth.append([name, "ENDED", "root", nodes, stamp(now), stamp(end)])
        now = end + rng.choice([10, 5000])


def main(seed, prefix, mode):
    rng, truth, events = random.Random(int(seed)), [], []
    for number in range(100):
        events += make_job(rng, f"{prefix}{number}", truth)
    for number in range(15):
        events += make_reservation(rng, f"{prefix}r{number}", truth)
    events.sort(key=lambda record: record["time"])
    if mode == "mixed":
        events += rng.sample(events, len(events) // 3)
        rng.shuffle(events)
    print("\n".join(map("\t".join, truth) if mode == "truth" else map(json.dumps, events)))


main(*sys.argv[1:])
