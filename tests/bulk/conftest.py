import shutil

import pytest

from benthoscope.api.bulk import NewBulkCheck
from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from support.scenes.spot_detector import lattice_detector, write_images
from support.surveys import ingested, verdict


class Lattice:
    """A project whose detector finds something every 20 px. From a score of 0.7, a burrow."""

    def __init__(self, server, folder):
        self.project = server.client().create_project("Bulk")
        self.client = client = Client(server.url, server.token, self.project.id)
        self.folder, self.id = folder, ingested(client, folder).id
        self.model = client.upload_model(lattice_detector("burrow"))
        self.job = self.search()
        self.burrow = client.label("burrow").id
        self.shown = []

    def search(self):
        settings = JobSettings(embed=False)
        new = NewJob(volume_id=self.id, start="model", model_id=self.model.id, settings=settings)
        job = self.client.create_job(new)
        self.client.wait(job.task.id)
        return job

    def start(self):
        """So few candidates cannot show the usual precision."""
        return self.client.start_bulk_check(self.job.id, NewBulkCheck(precision=0.8))

    def accept(self, region, label_id=None):
        return verdict("accept", region, label_ids=[label_id or self.burrow])

    def answer(self, page):
        """Overlook every twentieth burrow at the first look."""
        verdicts = []
        for region in page:
            slips = region.id not in self.shown and len(self.shown) % 20 == 7
            self.shown.append(region.id)
            passed_over = verdict("reject", region, reject_kind="left_on_page")
            verdicts.append(passed_over if slips or region.score < 0.7 else self.accept(region))
        self.client.submit(verdicts, self.job.id)

    def sample(self, check, answer=None):
        while page := self.client.sample_page(check.id).items:
            (answer or self.answer)(page)
        return self.client.bulk_check(check.id)

    def candidates(self):
        return [*self.client.regions(self.job.id, ReviewStage.CANDIDATES)]

    def in_bulk(self):
        return [region for region in self.candidates() if region.in_bulk]


@pytest.fixture
def lattice(server, tmp_path, request):
    """It has three images of 108 candidates, unless the test asks for another number."""
    write_images(tmp_path / "images", [0] * getattr(request, "param", 3))
    made = Lattice(server, tmp_path / "images")
    with made.client:
        yield made


@pytest.fixture(scope="module")
def confirmed(server, small_survey, tmp_path_factory):
    """One that has been confirmed in bulk, for tests that leave it so."""
    folder = tmp_path_factory.mktemp("confirmed")
    shutil.copy(min((small_survey / "images").iterdir()), folder)
    made = Lattice(server, folder)
    made.check = made.client.accept_in_bulk(made.sample(made.start()).id)
    with made.client:
        yield made
