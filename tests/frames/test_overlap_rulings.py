"""A person can see an overlap, overrule it, and switch overlap off."""

import io

import numpy as np
import pytest

from benthoscope.api.frames import FrameChange, FrameRules, OverlapRuling
from benthoscope.errors import InvalidInputError
from benthoscope.synthetic import write_transects
from support.browsing import Team
from support.processes import succeed
from support.scenes.frames import confirm_dots, measured
from support.surveys import ingested

SIZE = 320, 448


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Three transects of three frames. Each overlaps the other two of its transect."""
    folder = tmp_path_factory.mktemp("overlap")
    return folder / "images", write_transects(folder, 9, SIZE, steps=(0.35, 0.35))


def rule(client, frame, other, is_distinct=True):
    ruling = OverlapRuling(other_id=other.id, is_distinct=is_distinct)
    return client.rule_on_overlap(frame.id, ruling)


def overlaps(client, volume_id):
    """For the frames of the first transect, the position of the frame that each overlaps."""
    frames = list(client.counts(volume_id))[:3]
    ids = [frame.id for frame in frames]
    return [frame.overlaps_id and ids.index(frame.overlaps_id) for frame in frames]


def test_pairs_are_listed_with_the_seabed_that_they_share(client, http, generated):
    folder, truth = generated
    volume_id = ingested(client, folder).id
    frames = measured(client, volume_id)
    rule(client, frames[8], frames[6])
    pairs, cursor = [], {}
    while cursor is not None:
        page = http.get(f"/volumes/{volume_id}/overlaps", params={"limit": 4, **cursor}).json()
        pairs += page["items"]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    ids = [frame.id for frame in frames]
    listed = [(ids.index(p["image"]["id"]), ids.index(p["earlier"]["id"])) for p in pairs]
    assert listed == [(1, 0), (2, 1), (4, 3), (5, 4), (7, 6), (8, 6), (8, 7)]
    assert [pair["is_distinct"] for pair in pairs] == [False] * 5 + [True, False]

    def corners(of, seen_from):
        motion = truth.shots[of].pose.then(truth.shots[seen_from].pose.inverse())
        places = motion.turn * np.array([448 + 320j, 320j, 0, 448]) + motion.shift
        return pytest.approx(np.column_stack([places.real, places.imag]), abs=5)

    assert np.array(pairs[1]["outline"]) == corners(1, seen_from=2)
    assert np.array(pairs[1]["earlier_outline"]) == corners(2, seen_from=1)


def test_a_ruling_holds_along_chains_and_outlasts_measuring_and_an_archive(server, generated):
    client = Team(server).client
    volume_id = ingested(client, generated[0]).id
    first, second, third, *_ = measured(client, volume_id)
    assert overlaps(client, volume_id) == [None, 0, 1]
    # The third frame overlaps the first only through the second, so nothing ties it to either.
    assert rule(client, third, second).owned_share == 1
    assert overlaps(client, volume_id) == [None, 0, None]
    rule(client, second, third, is_distinct=False)
    assert overlaps(client, volume_id) == [None, 0, 1]
    assert rule(client, second, first).distinct_from_ids == [first.id]
    assert overlaps(client, volume_id) == [None, None, 1]

    # Another order of the transects has every frame compared anew.
    ids = [first.id, second.id, third.id]
    for transect in ("z", "a"):
        client.change_frames(volume_id, FrameChange(image_ids=ids, transect=transect))
        assert not client.frame(second.id).is_measured
        measured(client, volume_id)
    assert overlaps(client, volume_id) == [None, None, 1]

    confirm_dots(client, volume_id)
    archive = io.BytesIO()
    client.archive_to(archive)
    client.delete_volume(volume_id)
    (restored,) = client.restore(archive.getvalue()).volume_ids
    assert overlaps(client, restored) == [None, None, 1]
    assert client.scale_checks(restored).cameras[0].state == "confirmed"


@pytest.mark.long
def test_overlap_is_switched_off_and_overruled_from_the_command_line(server, client, generated):
    def run(*arguments):
        where = "--server", server.url
        return succeed("volume", "overlap", volume_id, *arguments, *where, token=server.token)

    volume_id = ingested(client, generated[0]).id
    names = [shot.filename for shot in generated[1].shots]
    assert run("--distinct", names[1]).stdout.startswith(f"{names[2]}\t{names[1]}\t4")
    assert "Counted 9 of 9 frames." in run("--undo", names[1], "--off").stderr
    assert client.summary(volume_id).frames.partly_owned == 0
    client.set_frame_rules(volume_id, FrameRules(footprint="image"))
    assert not client.frame_rules(volume_id).checks_overlap
    client.set_frame_rules(volume_id, FrameRules(checks_overlap=True))
    assert overlaps(client, volume_id) == [None, 0, 1]

    frame = next(client.counts(volume_id))
    elsewhere = next(client.images(ingested(client, generated[0]).id))
    for other in (frame, elsewhere):
        with pytest.raises(InvalidInputError, match="another image of its own volume"):
            rule(client, frame, other)
