"""A small measured survey whose frames each show 2 square metres, for tests of densities."""

from benthoscope.api.client import Client
from benthoscope.api.frames import FrameChange
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from support.scenes.spot_detector import spot_detector, write_images
from support.surveys import ingested, verdict

# Three of the eight frames have a spot that the detector finds.
SPOTS = (1, 0, 0, 1, 0, 1, 0, 0)


class SparseSurvey:
    def __init__(self, server, folder, spots=SPOTS, scaled=None, client=None):
        write_images(folder, spots)
        if client is None:
            project = server.client().create_project("Sparse")
            client = Client(server.url, server.token, project.id)
        self.client, self.folder, self.id = client, folder, ingested(client, folder).id
        self.images = sorted(client.images(self.id), key=lambda image: image.filename)
        self.give("filename,area", *(f"{i.filename},2" for i in self.images[:scaled]))
        client.wait(client.measure(self.id).id)

    def give(self, *rows, name="table", **options):
        return self.client.import_file(self.id, name, "\n".join(rows).encode(), **options)

    def give_animals(self, frames, label="urchin", x=150, **options):
        rows = [f"{self.images[number].filename},{x},100,8,{label}" for number in frames]
        return self.give("filename,x,y,r,label", *rows, **options)

    def draw(self, frame, *labels, x=150):
        label_ids = [self.client.label(name).id for name in labels]
        circle, image_id = {"x": x, "y": 150, "r": 8}, self.images[frame].id
        new = verdict("accept", image_id=image_id, circle=circle, label_ids=label_ids)
        return self.client.submit([new])[0]

    def change(self, frames, **change):
        ids = [self.images[number].id for number in frames]
        self.client.change_frames(self.id, FrameChange(image_ids=ids, **change))

    def search(self, *taught, **settings):
        model = self.client.upload_model(spot_detector(*taught or ["urchin"]))
        settings = JobSettings(embed=False, **settings)
        new = NewJob(volume_id=self.id, start="model", model_id=model.id, settings=settings)
        job = self.client.create_job(new)
        self.client.wait(job.task.id)
        return self.client.job(job.id)

    def accept(self, job, frames, label="urchin"):
        """The candidates on those frames."""
        ids, label_ids = {self.images[n].id for n in frames}, [self.client.label(label).id]
        candidates = self.client.regions(job.id, ReviewStage.CANDIDATES)
        answers = [
            verdict("accept", c, label_ids=label_ids) for c in candidates if c.image_id in ids
        ]
        self.client.submit(answers, job.id)

    def summary(self, **wishes):
        return self.client.summary(self.id, **wishes)

    def density(self):
        return self.summary().all.found_density

    def reviews(self):
        return [(frame.review, frame.reviewed_by) for frame in self.client.counts(self.id)]
