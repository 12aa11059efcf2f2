"""A test set of eight images, and predictions for it."""

from benthoscope.api.leaderboard import OutsideEntry
from benthoscope.api.test_sets import NewTestSet
from support.browsing import Team
from support.scenes.spot_detector import write_images
from support.surveys import ingested

# The first six images have a white spot. That on the sixth is no animal.
STARS = [f"{image:02}.jpg,64,48,10,star" for image in range(5)]
CRABS = [f"{image:02}.jpg,200,150,12,crab" for image in range(2, 8)]


def table(rows, scores=None):
    """Return a CSV file of these rows, with falling scores unless they are given or empty."""
    scores = [0.9 - n / 100 for n in range(len(rows))] if scores is None else scores
    lines = [f"{row},{score}" for row, score in zip(rows, scores or [""] * len(rows), strict=True)]
    return "\n".join(["filename,x,y,r,label,score", *lines]).encode()


class SpotBoard:
    """A project whose volume has one more image than its test set."""

    def __init__(self, server, folder):
        self.team, self.folder = Team(server), folder
        self.client = client = self.team.client
        write_images(folder, 6 * [True] + 3 * [False])
        self.volume = ingested(client, folder)
        client.import_file(self.volume.id, "truth", table(STARS + CRABS, ()))
        images = sorted(client.images(self.volume.id), key=lambda image: image.filename)
        self._image_ids = [image.id for image in images[:8]]

    def freeze(self, name="Spots"):
        new = NewTestSet(name=name, source="chosen", image_ids=self._image_ids)
        self.id = self.client.create_test_set(self.volume.id, new).id
        return self

    def submit(self, name, data, **said):
        entered = self.client.score_predictions(self.id, OutsideEntry(name=name, **said), data)
        return self.standing(entered.entry_id)

    def standing(self, entry_id, level=None):
        entries = self.client.leaderboard(self.id, level).entries
        return next(entry for entry in entries if entry.id == entry_id)
