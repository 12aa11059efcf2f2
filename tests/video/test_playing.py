"""A video's file stays within reach, gives further frames, and has stretches excluded."""

import shutil

import pytest

from benthoscope.api.client import Client
from benthoscope.api.frames import FrameChange
from benthoscope.api.review import NewVerdict
from benthoscope.errors import ConflictError, InvalidInputError, LossError, NotFoundError
from benthoscope.images.decoding import decode
from support.archives import archived, members
from support.browsing import unique
from support.scenes.videos import number_of, write_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "a.mkv", range(120))


def uploaded(client, clip):
    volume = client.create_volume(unique("dive"))
    client.upload_image(volume.id, clip.name, clip.read_bytes(), frame_interval_s=2)
    (video,) = client.videos(volume.id)
    return video


def unusable_times(client, video):
    return sorted(frame.seconds for frame in client.video_frames(video.id) if frame.unusable)


def test_a_video_in_a_folder_plays_from_there_and_follows_a_relink(client, clip, tmp_path):
    (old := tmp_path / "old").mkdir()
    shutil.copy(clip, old)
    volume = client.create_volume(unique("dive"), str(old), frame_interval_s=2)
    client.wait(volume.task.id)
    (video,) = client.videos(volume.id)
    assert (video.length_s, video.frame_count) == (12, 6)
    assert client.video_piece(video.id, 3)[1][:2] == [3, 3.1]
    with pytest.raises(NotFoundError, match="ends before 13 s"):
        client.video_piece(video.id, 13)

    shutil.copytree(old, new := tmp_path / "new")
    write_clip(old / clip.name, range(500, 560))
    assert not client.video(video.id).has_file
    for ask in (client.video_piece, client.take_frame):
        with pytest.raises(ConflictError, match="relink the volume"):
            ask(video.id, 3)

    client.wait(client.relink(volume.id, str(new)).id)
    frame = client.take_frame(video.id, 3.3)
    assert number_of(decode(client.image_file(frame.image_id))) == 33
    assert client.take_frame(video.id, 3.3) == frame
    client.delete_volume(volume.id)
    assert (new / clip.name).exists()


def test_an_exclusion_holds_for_later_frames_and_can_be_taken_back(client, clip):
    video = uploaded(client, clip)
    ids = {frame.seconds: frame.image_id for frame in client.video_frames(video.id)}
    client.change_frames(video.volume_id, FrameChange(image_ids=[ids[4]], unusable=True))
    circle = {"x": 20, "y": 20, "r": 10}
    client.submit([NewVerdict(key=unique("a"), image_id=ids[2], decision="accept", circle=circle)])
    with pytest.raises(LossError, match="1 annotation"):
        client.exclude_stretch(video.id, 1, 6, allow_loss=0)
    with pytest.raises(InvalidInputError, match="cannot end before it starts"):
        client.exclude_stretch(video.id, 6, 1)
    assert unusable_times(client, video) == [4]

    for stretch in [(1, 6), (1, 6), (3.5, 8)]:
        client.exclude_stretch(video.id, *stretch)
    assert client.take_frame(video.id, 1.5).unusable
    assert not client.take_frame(video.id, 8.5).unusable
    assert unusable_times(client, video) == [1.5, 2, 4, 6, 8]
    client.include_stretch(video.id, 1, 6)
    assert unusable_times(client, video) == [4, 6, 8]
    client.include_stretch(video.id, 3.5, 8)
    assert unusable_times(client, video) == [4]
    assert client.video(video.id).exclusions == []

    before, at, after = client.scene(video.id, 1.9, 2.1).frames
    assert (before.seconds, at.seconds, after.seconds) == (1.5, 2, 4)
    assert [sighting.circle for sighting in at.sightings] == [[20, 20, 10]]


def test_an_archive_with_images_carries_an_uploaded_video(server, client, clip):
    project = client.create_project(unique("films"))
    with Client(server.url, server.token, project.id) as own:
        video = uploaded(own, clip)
        own.exclude_stretch(video.id, 0, 3)
        whole, light = archived(own, images=True), archived(own, images=False)
        assert not any("/videos/" in name for name in members(light).namelist())
        own.delete_volume(video.volume_id)

        own.restore(light)
        (volume,) = own.volumes()
        (video,) = own.videos(volume.id)
        details = own.video(video.id)
        assert not details.has_file
        assert [(each.start_s, each.end_s) for each in details.exclusions] == [(0, 3)]
        own.restore(whole)
        assert own.take_frame(video.id, 1).unusable
