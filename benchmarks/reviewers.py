"""Many simulated reviewers at a person's pace, on the services of `make stack`.

Each makes the requests that the app makes. She fetches a page and its patches while she looks at
the one before, sends each click as it is made, and reads her progress and the labels' counts again
after her answers. The volumes are copies of the proposals on FOLDER. Run it with PYTHONPATH=deploy.
"""

import argparse
import asyncio
import json
import random
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
import psycopg
from large_volumes import REGIONS_AN_IMAGE, grow, propose

from benthoscope.api.accounts import NewMember, NewUser
from benthoscope.api.client import Client
from benthoscope.api.jobs import Job
from stack.manifests import from_compose, kept_secrets
from stack.processes import Stack, with_two_gateways

GATEWAYS = "gateway-1", "gateway-2"
PAGE_SIZE = 60
# Every fifth region is an animal, and she slips on one patch in fifty.
ANIMAL_EVERY, SLIPS = 5, 0.02
# As in the app, counts are read after a moment, and then not for four times as long as that took.
RECOUNT_S, REST_TIMES, LONGEST_REST_S = 0.4, 4, 20
SENDING_TIMEOUT_S = 30


@dataclass
class Log:
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    statuses: Counter[int] = field(default_factory=Counter)
    timeouts: int = 0
    # Each answer's key, with its agent, its region and its decision.
    answers: dict[str, tuple[int, int, str]] = field(default_factory=dict)


class Reviewer:
    def __init__(self, http: httpx.AsyncClient, user_id: int, job: Job, log: Log) -> None:
        self.http, self.user_id, self.job, self.log = http, user_id, job, log
        self.rng = random.Random(user_id)
        self.outbox: list[dict[str, Any]] = []
        self.has_answers, self.has_stored = asyncio.Event(), asyncio.Event()

    async def request(
        self, name: str, path: str, body: object = None, timeout_s: float = 600
    ) -> Any:
        """Repeat a request that fails or is not answered in time, as the app does."""
        method, start = "GET" if body is None else "POST", time.perf_counter()
        while True:
            try:
                reply = await self.http.request(method, path, json=body, timeout=timeout_s)
            except httpx.TimeoutException:
                self.log.timeouts += 1
                timeout_s *= 2
            else:
                self.log.statuses[reply.status_code] += 1
                if not reply.is_server_error:
                    self.log.seconds[name].append(time.perf_counter() - start)
                    return reply.raise_for_status().json()
            await asyncio.sleep(1)

    async def fetch_page(self, holding: list[int], name: str = "page with patches") -> list[int]:
        start, asked = time.perf_counter(), {"stage": 2, "limit": PAGE_SIZE, "holding": holding}
        page = await self.request("queue", f"/jobs/{self.job.id}/queue", asked)
        ids = [item["id"] for item in page["items"]]
        patches = await self.request("patches", "/patches", {"region_ids": ids})
        if not len(ids) == len(patches["items"]) == PAGE_SIZE:
            raise RuntimeError(f"A page has {len(ids)} regions and {len(patches['items'])} patches")
        self.log.seconds[name].append(time.perf_counter() - start)
        return ids

    def answer(self, region_id: int, decision: str) -> None:
        key = uuid.uuid4().hex
        self.log.answers[key] = self.user_id, region_id, decision
        self.outbox.append({"key": key, "region_id": region_id, "decision": decision})
        self.has_answers.set()

    async def keep_sending(self) -> None:
        while await self.has_answers.wait():
            self.has_answers.clear()
            batch = [*self.outbox]
            sent = {"job_id": self.job.id, "verdicts": batch}
            await self.request("verdicts", "/verdicts", sent, SENDING_TIMEOUT_S)
            del self.outbox[: len(batch)]
            self.has_stored.set()

    async def keep_recounting(self) -> None:
        rests_until = 0.0
        while await self.has_stored.wait():
            await asyncio.sleep(max(RECOUNT_S, rests_until - time.monotonic()))
            self.has_stored.clear()
            start = time.monotonic()
            await asyncio.gather(
                self.request("progress", f"/jobs/{self.job.id}/progress?stage=2"),
                self.request("tally", f"/volumes/{self.job.volume_id}/tally"),
            )
            end = time.monotonic()
            rests_until = end + min(REST_TIMES * (end - start), LONGEST_REST_S)

    async def review(self, pace_s: float, until: float) -> None:
        await asyncio.sleep(self.rng.uniform(0, PAGE_SIZE * pace_s))
        async with asyncio.TaskGroup() as app:
            loops = app.create_task(self.keep_sending()), app.create_task(self.keep_recounting())
            page, before = await self.fetch_page([], "first page with patches"), list[int]()
            while time.monotonic() < until:
                ahead = app.create_task(self.fetch_page(before + page))
                await self.look_at(page, pace_s)
                start = time.perf_counter()
                page, before = await ahead, page
                self.log.seconds["wait at a page turn"].append(time.perf_counter() - start)
            while self.outbox:
                await asyncio.sleep(0.1)
            for loop in loops:
                loop.cancel()

    async def look_at(self, page: list[int], pace_s: float) -> None:
        left = []
        for region_id in page:
            await asyncio.sleep(self.rng.expovariate(1 / pace_s))
            if (region_id % ANIMAL_EVERY == 0) != (self.rng.random() < SLIPS):
                self.answer(region_id, "accept")
            else:
                left.append(region_id)
        for region_id in left:
            self.answer(region_id, "reject")


def sign_up(operator: Client, count: int) -> dict[int, dict[str, str]]:
    """Add annotators, and return the headers that sign each of them in, by her id."""
    headers = {}
    for _ in range(count):
        user = NewUser(name=f"simulated {uuid.uuid4().hex[:8]}", password=uuid.uuid4().hex)
        user_id = operator.create_user(user).id
        operator.set_member(1, NewMember(name=user.name, role="annotator"))
        account = {"name": user.name, "password": user.password}
        reply = httpx.post(f"{operator.url}/api/v1/sessions", json=account, trust_env=False)
        headers[user_id] = {
            "Authorization": f"Session {reply.raise_for_status().json()['key']}",
            "Cookie": reply.headers["Set-Cookie"].partition(";")[0],
        }
    return headers


async def review(
    stack: Stack, people: dict[int, dict[str, str]], jobs: list[Job], pace_s: float, minutes: float
) -> Log:
    log, reviewers = Log(), []
    for number, (user_id, headers) in enumerate(people.items()):
        # Each volume is reviewed through both gateways.
        gateway = GATEWAYS[number // len(jobs) % len(GATEWAYS)]
        http = httpx.AsyncClient(
            base_url=f"{stack.url(gateway)}/api/v1",
            headers=headers,
            trust_env=False,
        )
        reviewers.append(Reviewer(http, user_id, jobs[number % len(jobs)], log))
    until = time.monotonic() + 60 * minutes
    await asyncio.gather(*(reviewer.review(pace_s, until) for reviewer in reviewers))
    return log


def check(stack: Stack, log: Log) -> dict[str, int]:
    """Compare the database with what the reviewers have answered."""
    verdicts = "SELECT key, agent_id, region_id, decision FROM verdicts WHERE agent_id = ANY(%s)"
    statuses = """SELECT r.status, array_agg(DISTINCT v.decision::text) FROM regions r
        JOIN verdicts v ON v.region_id = r.id GROUP BY r.id"""
    agents = [*{agent for agent, _, _ in log.answers.values()}]
    with psycopg.connect(stack.database_url) as connection:
        stored = {key: tuple(rest) for key, *rest in connection.execute(verdicts, [agents])}
        settled = connection.execute(statuses).fetchall()
        ((regions,),) = connection.execute("SELECT count(*) FROM regions")
    return {
        "regions": regions,
        "answers": len(log.answers),
        "lost_or_changed": sum(stored.get(key) != each for key, each in log.answers.items()),
        "never_given": len(stored.keys() - log.answers.keys()),
        "given_twice": len(log.answers) - len({each[:2] for each in log.answers.values()}),
        "wrong_status": sum(
            (status == "rejected") != (decisions == ["reject"]) or status == "unreviewed"
            for status, decisions in settled
        ),
        "sent_again": log.timeouts,
        "server_errors": sum(count for status, count in log.statuses.items() if status >= 500),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve(), metavar="FOLDER")
    parser.add_argument("--keep", type=Path, required=True, help="For the stack. It is used again.")
    parser.add_argument("--regions", type=int, default=10_000_000)
    parser.add_argument("--volumes", type=int, default=10)
    parser.add_argument("--reviewers", type=int, default=100)
    parser.add_argument("--pace", type=float, default=0.6, help="Seconds for each patch.")
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()
    variables = kept_secrets(options.keep)
    roots = {"BENTHOSCOPE_ALLOWED_ROOTS": json.dumps([str(options.folder)])}
    with Stack(with_two_gateways(from_compose(variables)), options.keep.resolve(), roots) as stack:
        stack.up()
        operator = Client(stack.url(GATEWAYS[0]), variables["BENTHOSCOPE_TOKEN"])
        for number in range(len([*operator.volumes()]), options.volumes):
            propose(operator, f"dive {number}", options.folder)
        images = options.regions // options.volumes // REGIONS_AN_IMAGE
        jobs = [next(operator.jobs(volume.id)) for volume in operator.volumes()]
        if small := [job for job in jobs if job.task.total != images]:
            grow(stack, small, images)
        people = sign_up(operator, options.reviewers)
        psutil.cpu_percent()
        log = asyncio.run(review(stack, people, jobs, options.pace, options.minutes))
        print(json.dumps({"cores_busy_percent": psutil.cpu_percent()} | check(stack, log)))
    for name, seconds in log.seconds.items():
        median, high = np.percentile(seconds, [50, 95]) * 1000
        print(f"{name}: {len(seconds)} times, median {median:.0f} ms, 95% under {high:.0f} ms")


if __name__ == "__main__":
    main()
