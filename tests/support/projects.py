"""A project of its own for tests of labels and verdicts."""

import io

from benthoscope.api.client import Client
from benthoscope.formats import files
from support.scenes.trees import TREE
from support.surveys import verdict


class Project:
    """With the tree, and a volume of one image."""

    def __init__(self, server, image):
        with server.client() as operator:
            self.id = operator.create_project("Labels").id
        self.client = Client(server.url, server.token, self.id)
        self.client.import_labels(TREE.encode())
        self.volume = self.client.create_volume("one image").id
        self.image = self.client.upload_image(self.volume, "a.jpg", image).image.id
        self.places = 0

    def __getitem__(self, name):
        return self.client.label(name).id

    def annotate(self, *names):
        self.places += 1
        circle = {"x": 40 * self.places, "y": 50, "r": 15}
        new = verdict(
            "accept", image_id=self.image, circle=circle, label_ids=[self[n] for n in names]
        )
        return self.client.region(self.client.submit([new])[0].region_id)

    def labels(self):
        return [annotation.labels for annotation in self.client.annotations(self.volume)]

    def exported(self, file_format="csv", level=None):
        file = io.BytesIO()
        self.notes = self.client.export_to(file, self.volume, file_format, level=level)
        return files.parse(file.getvalue())

    def say(self, client, region, *names, **fields):
        """Accept the region with these labels, or reject it without any."""
        decision = fields.pop("decision", "accept" if names else "reject")
        client.submit([verdict(decision, region, label_ids=[self[n] for n in names], **fields)])
