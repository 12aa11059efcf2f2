"""Descriptions, colours and starred examples."""

import pytest

from benthoscope.api.client import Client
from benthoscope.api.labels import MAX_EXAMPLES, LabelChange
from benthoscope.errors import ConflictError
from support.archives import archived
from support.projects import Project
from support.surveys import verdict


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def catalogue(client):
    """The description and the examples' places of each label that has either."""
    examples = list(client.examples())
    entries = {
        label.name: (label.description, [e.x for e in examples if label.id in e.label_ids])
        for label in client.labels()
    }
    return {name: entry for name, entry in entries.items() if any(entry)}


def test_the_catalogue_follows_merges_relabelling_archives_and_deletion(project, server):
    client, starfish = project.client, project["starfish"]
    first, second, third = (project.annotate("starfish") for _ in range(3))
    for region in (first, first, second, third):
        client.star(region.id)
    client.unstar(third.id)
    client.change_label(starfish, LabelChange(description=" Five arms.\nRed. ", colour="FF0000"))
    project.say(client, second, "litter")
    own = {"starfish": ("Five arms.\nRed.", [40]), "litter": (None, [80])}
    assert catalogue(client) == own
    client.add_synonym(project["Asteroidea"], "starfish", merge=True)
    assert catalogue(client)["Asteroidea"] == own["starfish"]
    client.separate(starfish)
    assert catalogue(client) == own

    archive = archived(client)
    project.say(client, second)
    assert "litter" not in catalogue(client)
    client.delete_volume(project.volume)
    assert catalogue(client) == {"starfish": ("Five arms.\nRed.", [])}
    home = Client(server.url, server.token, client.create_project("Home").id)
    home.restore(archive)
    assert catalogue(home) == own
    assert home.label("starfish").colour == "ff0000"


def test_only_labelled_annotations_are_starred_and_only_so_many(project):
    client = project.client
    with pytest.raises(ConflictError, match="has a label"):
        client.star(project.annotate().id)
    given = {"image_id": project.image, "label_ids": [project["litter"]]}
    circles = ({"x": 20 + 25 * n, "y": 150, "r": 8} for n in range(MAX_EXAMPLES + 1))
    *stored, last = client.submit([verdict("accept", circle=each, **given) for each in circles])
    for each in (*stored, stored[0]):
        client.star(each.region_id)
    with pytest.raises(ConflictError, match=f"{MAX_EXAMPLES} examples already"):
        client.star(last.region_id)
