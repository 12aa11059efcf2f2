"""Pieces for the player show the same pictures at the same times as a volume's frames."""

import io
from fractions import Fraction

import av
import av.filter
import numpy as np
import pytest

from benthoscope.api.videos import PieceFormat
from benthoscope.errors import UnreadableImageError
from benthoscope.storage.folder import FolderStore
from benthoscope.video.files import StoredVideo
from benthoscope.video.frames import Frames
from benthoscope.video.pieces import PieceReader
from support.scenes.videos import join, keyframes_every, number_of, numbered, write_clip, x264


def pictures(piece):
    with av.open(io.BytesIO(piece.data)) as file:
        frames = list(file.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(
        np.arange(len(frames)) / len(frames), abs=0.001
    )
    return [frame.to_ndarray(format="rgb24") for frame in frames]


def numbers(piece):
    return [number_of(pixels) for pixels in pictures(piece)]


@pytest.mark.parametrize(
    ("name", "codec", "options", "kind"),
    [
        ("a.mp4", "libx264", x264(23), PieceFormat.MP4),
        ("a.mts", "libx264", x264(23), PieceFormat.WEBM),
        ("a.avi", "mpeg4", keyframes_every(12, qscale="2"), PieceFormat.MP4),
    ],
)
def test_any_second_can_be_asked_for_in_any_order(tmp_path, name, codec, options, kind):
    path = write_clip(tmp_path / name, range(200), codec=codec, options=options)
    frames = {frame.seconds: number_of(frame.pixels) for frame in Frames(path, name, 0.1)}
    store = FolderStore(tmp_path)
    reader = PieceReader(StoredVideo.at(store, name))
    for second in (7, 8, 9, 15, 2, 19, 0):
        piece = reader.piece(second, kind)
        assert piece.times == pytest.approx(second + np.arange(10) / 10)
        assert numbers(piece) == [frames[seconds] for seconds in piece.times]
    assert reader.piece(21, kind) is None
    reader.close()


@pytest.mark.parametrize("keyframes", [20, 400])
def test_a_stream_without_an_index_is_sought_by_its_stamps(tmp_path, keyframes):
    path = write_clip(tmp_path / "a.ts", range(2000), 5, options=x264(keyframes))
    reader = PieceReader(path, is_unbroken=True)
    for second in (390, 391, 150, 300):
        assert numbers(reader.piece(second, PieceFormat.MP4)) == [
            *range(5 * second, 5 * second + 5)
        ]
    assert reader.piece(500, PieceFormat.MP4) is None
    reader.close()


@pytest.mark.parametrize(("rate", "shown"), [(Fraction(60000, 1001), 30), (50, 25), (2, 5)])
def test_each_picture_names_the_frame_that_it_shows(tmp_path, rate, shown):
    reader = PieceReader(write_clip(tmp_path / "a.mp4", range(int(3 * rate)), rate))
    for second in range(2):
        piece = reader.piece(second, PieceFormat.MP4)
        assert numbers(piece) == [round(seconds * rate) for seconds in piece.times]
        behind = second + np.arange(shown) / shown - piece.times
        assert np.abs(behind).max() < 1 / rate
    reader.close()


def test_joined_recordings_run_on_and_a_gap_holds_its_picture(tmp_path):
    first = write_clip(tmp_path / "1.ts", [*range(15), *range(35, 50)], options=x264(5))
    second = write_clip(tmp_path / "2.ts", range(100, 130), options=x264(5), offset=9000)
    reader = PieceReader(join(tmp_path / "a.ts", first, second))
    shown = [n for second in range(1, 7) for n in numbers(reader.piece(second, PieceFormat.MP4))]
    assert shown == [*range(10, 15), *[14] * 20, *range(35, 50), *range(100, 120)]
    reader.close()


def coloured(number):
    pixels = numbered(number).copy()
    pixels[:32, :48] = 200, 40, 90
    return pixels


def stretched_and_turned(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
    stream.set_display_rotation(90)


def stretched(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)


def interlaced():
    graph = av.filter.Graph()
    source = graph.add_buffer(width=192, height=64, format="yuv420p", time_base=Fraction(1, 10))
    graph.link_nodes(source, graph.add("setfield", "tff"), graph.add("buffersink")).configure()

    def fields(number):
        pixels = coloured(number)
        pixels[1::2, 48:] = numbered(~number)[1::2, 48:]
        return pixels

    def flagged(frame):
        graph.vpush(frame.reformat(format="yuv420p"))
        return graph.vpull()

    return {"picture": fields, "mark": flagged, "options": {"flags": "+ildct+ilme", "crf": "8"}}


@pytest.mark.parametrize(
    "writing",
    [lambda: {"prepare": stretched_and_turned}, lambda: {"prepare": stretched}, interlaced],
)
def test_a_piece_looks_as_the_frames_do(tmp_path, writing):
    path = write_clip(tmp_path / "a.mp4", range(21), **{"picture": coloured} | writing())
    frame = list(Frames(path, "a", 1))[1]
    reader = PieceReader(path)
    first = pictures(reader.piece(1, PieceFormat.MP4))[0]
    reader.close()
    assert first.shape == frame.pixels.shape
    errors = np.abs(first.astype(int) - frame.pixels)
    is_red = frame.pixels[..., 0] > frame.pixels[..., 1].astype(int) + 100
    assert errors.mean() < 4
    assert np.median(errors[is_red], axis=0).max() < 4


def test_a_file_that_is_no_video_gets_a_message(tmp_path):
    (path := tmp_path / "a.mp4").write_bytes(b"not a video")
    with pytest.raises(UnreadableImageError, match="damaged, cut off or no video"):
        PieceReader(path).piece(0, PieceFormat.MP4)
