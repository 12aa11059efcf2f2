"""The Compose file's services under faults. A job must end as one that was never disturbed."""

import errno
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from benthoscope.api.accounts import ProjectChange
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Learning
from benthoscope.api.review import ReviewStage
from benthoscope.errors import BenthoscopeError, UnavailableError
from benthoscope.synthetic import write_survey
from support.accounts import founder
from support.deployment.faults import SETTINGS, Bystander, Patient, run_job
from support.deployment.servers import GATEWAYS, institute
from support.processes import eventually, troubled_path
from support.surveys import ingested, places, proposals, proposed, reviewed, started, verdict

pytestmark = [pytest.mark.long, pytest.mark.stack]

DETECTION = "detection-1", "detection-2"
SIDECARS = "detection-1-serving", "detection-2-serving"
NOVELTY = "novelty", "novelty-serving"
SMALL_DISKS = "records", "shared-objects", *GATEWAYS


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    write_survey(folder, images=40, size_hw=(640, 896), seed=1)
    return folder


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    roots = json.dumps([str(tmp_path_factory.getbasetemp())])
    with ExitStack() as cleanup:
        running = cleanup.enter_context(institute(allowed_roots=roots, takeover_s=10, turn_s=1))
        running.variables["PYTHONPATH"] = troubled_path()
        for name in SMALL_DISKS:
            mount = [
                "mount",
                "-t",
                "tmpfs",
                "-o",
                "size=1500m,mode=700",
                "tmpfs",
                running.volume(name),
            ]
            if subprocess.run(mount, stderr=subprocess.DEVNULL).returncode == 0:
                cleanup.callback(subprocess.run, ["umount", "--lazy", running.volume(name)])
        running.up()
        yield running


@pytest.fixture(autouse=True)
def _all_well(stack):
    eventually(lambda: all(map(stack.is_ready, stack.processes)))


@pytest.fixture(scope="module")
def undisturbed(stack, survey):
    result = run_job(stack, survey)
    assert all(result.values())
    return result


@pytest.fixture
def bystander(stack, image_files):
    return Bystander(stack, next(iter(image_files.values())))


def test_killing_each_service_in_each_stage_loses_and_doubles_nothing(
    stack, survey, undisturbed, bystander
):
    # Those that work in a stage die one kind at a time, and the idle ones beside the first.
    victims = {
        "ingest 1": GATEWAYS,
        "fit 3": ("novelty", "training", *DETECTION, *SIDECARS),
        "fit 42": ("novelty-serving", *GATEWAYS),
        "propose 2": ("novelty",),
        "propose 10": ("novelty-serving",),
        "propose 18": GATEWAYS,
        "review 2": (*GATEWAYS, *NOVELTY, "training", *DETECTION, *SIDECARS),
        "train 10": ("training", *NOVELTY),
        "train 60": GATEWAYS,
        "search 2": DETECTION,
        "search 10": SIDECARS,
        "search 18": GATEWAYS,
        "review 4": (*GATEWAYS, *NOVELTY, "training", *DETECTION, *SIDECARS),
    }

    def kill(moment):
        for name in victims.pop(moment):
            stack.processes[name].kill()

    with bystander:
        assert run_job(stack, survey, kill) == undisturbed
    assert not victims


def test_a_classifier_is_trained_and_applied_through_kills(stack, survey):
    client = Patient(stack)
    volume = ingested(stack.client(), survey / "images")
    client.import_file(volume.id, "truth", (survey / "truth.json").read_bytes())
    annotations = client.annotations(volume.id)
    task = client.train_classifier(volume.id, Learning(per_class=25))
    for phase, done, victims in (
        ("describe", 1, (*DETECTION, "training")),
        ("learn", 0, ("training",)),
        ("name", 1, (*SIDECARS, *GATEWAYS)),
    ):
        client.reach(task, phase, done)
        for name in victims:
            stack.processes[name].kill()
    client.reach(task)
    suggestions = client.suggestions([annotation.region_id for annotation in annotations])
    names = {label.id: label.name for label in client.labels()}
    assert [[names[s.choices[0].label_id]] for s in suggestions] == [a.labels for a in annotations]
    assert not client.skipped_files(volume.id)


def test_postgresql_restarts_and_minio_is_away(stack, survey, undisturbed, bystander):
    def disturb(moment):
        if moment in ("fit 42", "propose 10", "train 60", "search 10"):
            stack.stop("minio", signal.SIGKILL)
            time.sleep(30 if moment == "search 10" else 5)
            stack.start("minio")
        else:
            # As after a power cut in a review, and in an orderly way otherwise.
            stack.stop("postgres", signal.SIGQUIT if "review" in moment else signal.SIGINT)
            stack.start("postgres")

    with bystander:
        assert run_job(stack, survey, disturb) == undisturbed


@contextmanager
def filled(folder):
    if not folder.is_mount():
        pytest.skip("Mounting a small disk takes root")
    with (folder / "filler").open("wb", buffering=0) as filler:
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):  # noqa: PT012
            while True:
                filler.write(bytes(1 << 20))
        done = threading.Event()

        def keep_full():
            """A server may free some room, as MinIO does when it empties its trash."""
            while not done.wait(0.01):
                with suppress(OSError):
                    filler.write(bytes(16 << 20))

        (topping_up := threading.Thread(target=keep_full)).start()
        try:
            yield
        finally:
            done.set()
            topping_up.join()
            (folder / "filler").unlink()


@pytest.mark.parametrize("disk", ["records", "shared-objects"])
def test_a_job_outlasts_a_full_disk(stack, survey, undisturbed, bystander, disk):
    client = Patient(stack)
    with bystander:
        job = started(stack.client(), survey / "images", **SETTINGS.model_dump())
        client.reach(job.task, "propose", 2)
        complaints = {
            name: len(stack.logged(name, event="A task has to wait")) for name in GATEWAYS
        }
        # On a slow machine, the job would end before the disk is full.
        stack.processes["novelty"].send_signal(signal.SIGSTOP)
        with ExitStack() as full:
            try:
                full.enter_context(filled(stack.volume(disk)))
            finally:
                stack.processes["novelty"].send_signal(signal.SIGCONT)
            eventually(
                lambda: any(
                    "space" in line["reason"] or "free drive" in line["reason"]
                    for name in GATEWAYS
                    for line in stack.logged(name, event="A task has to wait")[complaints[name] :]
                )
            )
        client.reach(job.task)
    assert places(client.regions(job.id, ReviewStage.PROPOSALS)) == undisturbed["proposals"]


def test_a_gateway_with_a_full_disk_refuses_files_clearly_and_still_takes_verdicts(
    stack, image_files
):
    client, (first, second, *_) = stack.client(), image_files.values()
    volume = client.create_volume("full")
    image = client.upload_image(volume.id, "a.jpg", first).image
    with filled(stack.volume("gateway-1")):
        for body in (second, iter([second])):
            with pytest.raises(BenthoscopeError, match="disk"):
                client.upload_image(volume.id, "b.jpg", body)
        client.submit([verdict("accept", image_id=image.id, circle={"x": 9, "y": 9, "r": 9})])
        with pytest.raises(UnavailableError, match="disk is full"):
            client.export(volume.id, "csv")
    assert client.upload_image(volume.id, "b.jpg", second).image


def holder_of(stack, task):
    return eventually(
        lambda: [n for n in GATEWAYS if stack.logged(n, event="step", task_id=task.id)]
    )[0]


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGTERM])
def test_another_gateway_takes_the_work_over(stack, survey, undisturbed, how):
    job = started(stack.client(), survey / "images", **SETTINGS.model_dump())
    Patient(stack).reach(job.task, "propose", 2)
    holder = holder_of(stack, job.task)
    (other,) = set(GATEWAYS) - {holder}
    client = stack.client(other)
    if how == signal.SIGTERM:
        assert stack.stop(holder) == 0
        client.wait(job.task.id)
        stack.start(holder)
    else:
        # It says no goodbye, and comes back after it was given up.
        stack.processes[holder].send_signal(signal.SIGSTOP)
        eventually(lambda: stack.logged(other, event="step", task_id=job.task.id))
        stack.processes[holder].send_signal(signal.SIGCONT)
        client.wait(job.task.id)
    assert stack.logged(other, event="A task is taken over", task_id=job.task.id)
    assert places(proposals(client, job)) == undisturbed["proposals"]


def test_the_images_of_a_replica_that_hangs_go_to_the_other(stack, survey, undisturbed):
    client = stack.client()
    volume = ingested(client, survey / "images")
    search = NewJob(volume_id=volume.id, start="model", model_id=next(client.models()).id)
    job = client.create_job(search)
    Patient(stack).reach(job.task, "search", 2)
    stack.processes["detection-2"].send_signal(signal.SIGSTOP)
    try:
        Patient(stack).reach(job.task)
    finally:
        stack.processes["detection-2"].send_signal(signal.SIGCONT)
    assert (client.job(job.id).searched_images, client.volume(volume.id).skipped_count) == (40, 0)


def test_large_jobs_give_way_to_another_users_and_training_stops_gracefully(
    stack, survey, small_survey
):
    operator = stack.client()
    busy, modest = (founder(operator) for _ in range(2))
    for person in (busy, modest):
        sources = ProjectChange(sources=[str(survey), str(small_survey)])
        operator.change_project(person.project_id, sources)
    many, few = busy.client(), modest.client()

    volume = ingested(many, survey / "images")
    large = [many.create_job(NewJob(volume_id=volume.id)).task for _ in range(12)]
    small = reviewed(few, small_survey, training_steps=10)
    assert sum(many.task(task.id).state == "succeeded" for task in large) <= 4
    for task in large:
        if many.task(task.id).state != "succeeded":
            many.cancel(task.id)

    endless = many.train(reviewed(many, small_survey, training_steps=100_000).id).task
    Patient(stack, busy.token()).reach(endless, "train", 10)
    few.wait(few.train(small.id).task.id)
    reached = many.task(endless.id).done
    eventually(lambda: many.task(endless.id).done > reached)
    assert stack.stop("training") == 0
    assert stack.logged("training", event="call", task_id=endless.id)[-1]["code"] == "ABORTED"
    reached = many.task(endless.id).done
    stack.start("training")
    assert eventually(lambda: many.task(endless.id).done - reached) > 0  # no step is repeated
    many.cancel(endless.id)


def test_an_image_that_crashes_a_service_fails_alone(stack, small_survey, tmp_path, undisturbed):
    folder = shutil.copytree(small_survey / "images", tmp_path / "dive")
    services = "gateway", "novelty", "detection"
    for service, path in zip(services, sorted(folder.iterdir()), strict=False):
        (folder / f"frame-0002 {service}.jpg").write_bytes(
            path.read_bytes() + f"crashes {service}".encode()
        )
    client = Patient(stack)

    def skipped():
        found = client.skipped_files(volume.id)
        assert all("crashed the service" in file.reason for file in found)
        return [file.filename.split()[1] for file in found]

    volume = client.create_volume("crashing", folder)
    client.reach(volume.task)
    assert (skipped(), client.volume(volume.id).image_count) == (["gateway.jpg"], 7)
    job = client.create_job(NewJob(volume_id=volume.id, settings=JobSettings()))
    client.reach(job.task)
    assert skipped() == ["gateway.jpg", "novelty.jpg"]
    assert len({region.filename for region in client.regions(job.id, ReviewStage.PROPOSALS)}) == 6
    search = client.create_job(
        NewJob(volume_id=volume.id, start="model", model_id=client.models()[0].id)
    )
    client.reach(search.task)
    assert skipped() == ["gateway.jpg", "detection.jpg"]
    search = client.job(search.id)
    assert (search.searched_images, search.skipped_images) == (6, 1)


def test_images_are_not_given_up_when_all_of_them_crash_a_service(stack, image_files, undisturbed):
    client = stack.client()
    volume = client.create_volume("all crashing")
    client.upload_image(volume.id, "a.jpg", next(iter(image_files.values())) + b"crashes detection")
    job = client.create_job(
        NewJob(volume_id=volume.id, start="model", model_id=next(client.models()).id)
    )
    with pytest.raises(BenthoscopeError, match="check its memory"):
        client.wait(job.task.id)
    crashing = stack.variables.pop("PYTHONPATH")
    for name in DETECTION:
        stack.stop(name)
    stack.start(*DETECTION)
    stack.variables["PYTHONPATH"] = crashing
    client.wait(client.retry(job.task.id).id)
    assert (client.job(job.id).searched_images, client.volume(volume.id).skipped_count) == (1, 0)
    assert list(client.regions(job.id, ReviewStage.CANDIDATES))


def test_a_job_that_waits_too_long_fails_clearly_and_can_be_retried(stack, small_survey):
    stack.variables["BENTHOSCOPE_PATIENCE_S"] = "3"
    for name in GATEWAYS:
        stack.stop(name)
    stack.start(*GATEWAYS)
    del stack.variables["BENTHOSCOPE_PATIENCE_S"]
    client = stack.client()
    expected = places(proposals(client, proposed(client, small_survey / "images")))
    stack.stop("novelty-serving")
    job = started(client, small_survey / "images")
    with pytest.raises(BenthoscopeError, match="novelty service is not available"):
        client.wait(job.task.id)
    stack.start("novelty-serving")
    eventually(lambda: stack.is_ready("novelty"))
    client.wait(client.retry(job.task.id).id)
    assert places(proposals(client, job)) == expected
