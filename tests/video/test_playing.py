"""A video's file stays within reach, gives further frames, and has stretches excluded."""

import shutil

import pytest
from alembic.command import upgrade
from sqlalchemy import text

from benthoscope.api.client import Client
from benthoscope.api.frames import FrameChange
from benthoscope.api.review import NewVerdict
from benthoscope.errors import ConflictError, InvalidInputError, LossError, NotFoundError
from benthoscope.images.decoding import decode
from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.db.schema import alembic_config
from benthoscope_gateway.db.tables import Volume
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.video.videos import video_page
from support.archives import archived, members
from support.browsing import unique
from support.processes import succeed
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

    frames = client.scene(video.id, 1.9, 2.1).frames
    assert [frame.seconds for frame in frames] == [0, 1.5, 2, 4, 6, 8, 8.5]
    assert [sighting.circle for sighting in frames[2].sightings] == [[20, 20, 10]]


@pytest.mark.long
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

        # One side excludes a stretch, while the other takes a frame from it.
        common = archived(own)
        own.exclude_stretch(video.id, 6.5, 7.5)
        theirs = archived(own)
        own.delete_volume(video.volume_id)
        own.restore(common)
        (volume,) = own.volumes()
        (video,) = own.videos(volume.id)
        own.take_frame(video.id, 7)
        own.restore(theirs)
        assert unusable_times(own, video) == [0, 1, 2, 7]


def test_a_video_that_an_earlier_release_knew_only_by_its_frames_gets_a_record(tmp_path):
    db = Database(database_url(Settings(data_dir=tmp_path)))
    image = "images (volume_id, filename, key, sha256, width, height, unusable, fully_searched"
    with db.writing() as session:
        upgrade(alembic_config(session.connection()), "0002")
        for statement in (
            "projects (id, name, key, created_at) VALUES (1, 'p', 'k', '2026-01-05')",
            "volumes (id, project_id, name, collection, created_at) "
            "VALUES (1, 1, 'v', 'c', '2026-01-05')",
            *(
                f"{image}, video_time_s, origin) VALUES (1, '{name}', 'k', 's', 9, 9, 0, 0, {rest})"
                for name, rest in [
                    ("d/a.mp4/a-0.jpg", "0, 'o'"),
                    ("d/a.mp4/a-5.jpg", "5, 'o'"),
                    ("d/still.jpg", "NULL, 'p'"),
                ]
            ),
        ):
            session.execute(text(f"INSERT INTO {statement}"))
    db.migrate()
    with db.reading() as session:
        (video,) = video_page(session, session.get_one(Volume, 1), Paging(9)).items
    db.engine.dispose()
    assert (video.filename, video.frame_count) == ("d/a.mp4", 2)


def test_the_command_lists_and_changes_exclusions(server, client, clip):
    video = uploaded(client, clip)
    client.exclude_stretch(video.id, 8, 9.5)
    changes = "--exclude", "0-0:02.5", "--include", "8-9.5"
    printed = succeed(
        "volume", "videos", video.volume_id, *changes, "--server", server.url, token=server.token
    )
    assert printed.stdout == "a.mkv: 12.0 s, 6 frames, excluded 0-2.5\n"
    assert unusable_times(client, video) == [0, 2]


def test_a_lost_video_is_asked_for_when_it_is_offered_again(server, client, http, clip):
    volume = client.create_volume(unique("dive"))
    offer = {"files": [{"name": clip.name, "size_bytes": clip.stat().st_size, "modified_ms": 1}]}

    def is_known():
        return http.post(f"/volumes/{volume.id}/uploads", json=offer).json()["files"][0]["is_known"]

    stored = {*server.data.glob("objects/volumes/*/videos/*")}
    for _ in range(2):
        assert not is_known()
        client.upload_image(volume.id, clip.name, clip.read_bytes(), frame_interval_s=2)
        assert is_known()
        (copy,) = {*server.data.glob("objects/volumes/*/videos/*")} - stored
        copy.unlink()
