"""Many reviewers at once, and a backup."""

import json
import os
import random
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from stack.manifests import tool
from support.accounts import Person
from support.deployment.servers import GATEWAYS, institute, required
from support.surveys import places, proposals, proposed, started, verdict

pytestmark = [pytest.mark.long, pytest.mark.stack]

REVIEWERS, PAGES = 20, 8
SERVICES = *GATEWAYS, "training", "novelty", "novelty-serving"


def running(tmp_path_factory):
    return institute(allowed_roots=json.dumps([str(tmp_path_factory.getbasetemp())]), takeover_s=5)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running(tmp_path_factory) as started_stack:
        started_stack.up("postgres", "minio", "migrate", *SERVICES)
        yield started_stack


def test_twenty_reviewers_at_once_lose_nothing(stack, survey):
    operator = stack.client()
    job = proposed(operator, survey / "images")
    people = [Person(operator, 1, "annotator") for _ in range(REVIEWERS)]

    def review(number):
        """All get the same first page, so they meet on the same regions and images."""
        rng, given, token = random.Random(number), {}, people[number].token()
        clients = [stack.client(gateway, token) for gateway in GATEWAYS]
        for page in range(PAGES):
            regions = rng.choice(clients).next_page(job.id, ReviewStage.PROPOSALS, 20).items
            assert len(regions) == 20
            assert not given.keys() & {region.id for region in regions}
            patches = {"region_ids": [region.id for region in regions]}
            people[number].http.post("/patches", json=patches).raise_for_status()
            label = rng.choice(clients).label(f"animal {page}")
            answers = [
                verdict("accept", region, label_ids=[label.id])
                if rng.random() < 0.3
                else verdict("reject", region)
                for region in rng.sample(regions, len(regions))
            ]
            # Twice at once, as when an answer is late and the app sends again.
            with ThreadPoolExecutor(2) as threads:
                stored, again = threads.map(lambda c, a=answers: c.submit(a, job.id), clients)
            assert stored == again
            given |= {each.region_id: (people[number].id, each.decision) for each in stored}
            rng.choice(clients).progress(job.id, ReviewStage.PROPOSALS)
        return given

    # Another job writes to the same images meanwhile.
    beside = operator.create_job(NewJob(volume_id=job.volume_id))
    with ThreadPoolExecutor(REVIEWERS) as threads:
        given = list(threads.map(review, range(REVIEWERS)))
    operator.wait(beside.task.id)

    assert sum(map(len, given)) == REVIEWERS * PAGES * 20
    for region in proposals(operator, job):
        expected = Counter(own[region.id] for own in given if region.id in own)
        assert Counter((v.agent_id, v.decision) for v in operator.verdicts(region.id)) == expected
        decisions = {decision for _, decision in expected}
        assert (region.status == "rejected") == (decisions == {"reject"})
        assert region.status == "disputed" or len(decisions) < 2
    assert {region.id for region in proposals(operator, beside)} == {
        r.id for r in proposals(operator, job)
    }
    statuses = Counter(
        line["status"] for g in GATEWAYS for line in stack.logged(g, event="request")
    )
    assert max(statuses) < 400


def test_the_documented_backup_restores_everything_and_work_goes_on(
    stack, survey, tmp_path, tmp_path_factory
):
    required("rclone")
    page = (Path(__file__).parents[2] / "docs/server/operating.md").read_text()
    section = page.partition("## Backup and restore")[2]
    setup, backup, restore = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[:3]

    def follow(recipe, target):
        programs = [str(tool(name).parent) for name in ("pg_dump", "rclone")]
        env = target.environment("migrate") | {"PATH": os.pathsep.join([*programs, os.defpath])}
        subprocess.run(["bash", "-euc", setup + recipe], cwd=tmp_path, env=env, check=True)

    operator = stack.client()
    person, job = Person(operator, 1, "admin"), proposed(operator, survey / "images")
    regions, token = proposals(operator, job), person.token()
    operator.submit([verdict("accept", region) for region in regions[:30]])
    stack.stop("novelty")
    unfinished = started(operator, survey / "images")
    exported, patch = operator.export(job.volume_id, "coco"), operator.patch(regions[0].id)
    records, objects = backup.split("rclone")
    follow(records, stack)
    operator.delete_volume(job.volume_id)  # in the middle of the backup
    follow(f"rclone{objects}", stack)

    with running(tmp_path_factory) as fresh:
        fresh.up("postgres", "minio")
        follow(restore, fresh)
        fresh.up("migrate", "gateway-1", *SERVICES[2:])
        restored = fresh.client(token=token)
        assert restored.export(job.volume_id, "coco") == exported
        assert restored.patch(regions[0].id) == patch
        restored.wait(unfinished.task.id)
        assert places(proposals(restored, unfinished)) == places(regions)
