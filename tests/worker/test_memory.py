"""The jobs of one worker share its memory."""

from tests.support.service import ENDLESS, noise_csv, serve, until


def test_the_younger_job_gives_way_until_the_older_has_ended(tmp_path):
    with serve(tmp_path, workers=2, threads=1, worker_memory_mb=8) as service:
        noise = service.upload(noise_csv(200_000, 8))  # 13 MB as numbers
        older = service.start(noise, "kmeans", ENDLESS)
        until(lambda: service.job(older)["progress"]["fraction"])
        younger = service.start(noise, "kmeans", ENDLESS)
        until(lambda: 'cause="memory"' in service.get("/metrics").text)

        waiting = service.job(younger, wait=1.5)  # time for a new process to have taken it
        assert (waiting["status"], waiting["attempts"]) == ("queued", 1)
        assert service.job(older)["attempts"] == 1
        service.delete(f"/v1/jobs/{older['id']}")
        assert service.running(younger)["attempts"] == 2
        service.delete(f"/v1/jobs/{younger['id']}")
