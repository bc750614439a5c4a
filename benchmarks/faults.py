"""Jobs under random kills: `python -m benchmarks.faults [--jobs N] [--kills K] [--seed S]`.

It stops with an error at the first promise that is broken.
"""

import argparse
import tempfile
from contextlib import suppress

import psutil

from benchmarks.measure import print_header, print_row, timed
from tests.support.service import ENDLESS, serve, until
from tests.support.storm import Storm, deleting_everything_leaves_no_key, kill_child

NOISE = {"id": "noise"}


def poison(storm):
    """A job whose process is killed whenever it runs, among others."""
    service = storm.service
    job = service.start(NOISE, "kmeans", ENDLESS)
    storm.add_jobs(len(storm.specs))

    def has_failed():
        for slot in service.slots():
            with suppress(psutil.Error):
                kill_child(storm.store, slot, lambda held: job["id"] in [j["id"] for j in held])
        return service.job(job)["status"] == "failed"

    until(has_failed, 120)
    return service.job(job)["attempts"]


def seconds_to_resume(service):
    job = service.running(service.start(NOISE, "kmeans", ENDLESS))
    service.part("worker").kill()
    return timed(lambda: until(lambda: service.job(job)["attempts"] == 2, 120))[0]


def run(_data=None, jobs=2000, kills=100, seed=0):
    print_header("Check", "Measured")
    with tempfile.TemporaryDirectory() as folder, serve(folder, log_level="error") as service:
        storm = Storm(service, seed)
        seconds, _ = timed(lambda: storm.rage(jobs, kills))
        victims = ", ".join(f"{count} {victim}" for victim, count in sorted(storm.kills.items()))
        print_row("Kills", f"{kills} in {seconds:.0f} s: {victims}")
        print_row("Tables asked for until they came, each whole", f"{storm.tables_read:,}")
        until(lambda: not service.get("/v1/jobs?status=queued").json()["jobs"], 300)
        print_row("Attempts before a poison job failed", poison(storm))
        restarted = storm.verify()
        measured = f"All {len(storm.accepted):,}; {restarted} had to start again"
        print_row("Jobs that ended once, with the undisturbed result", measured)
        print_row("A killed worker's job ran again after", f"{seconds_to_resume(service):.1f} s")
        deleting_everything_leaves_no_key(service)
        print_row("Orphan keys once everything was deleted", "None")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    run(**vars(parser.parse_args()))
