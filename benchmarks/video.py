"""The time and memory that `benthoscope detect` takes for a 1080p video.

The film flies over the images in IMAGES, laid edge to edge, at 0.3 frame heights a second, with
halts, reversals, roll, zoom, marine snow and sensor noise. Half a minute is encoded, at 30 frames a
second and 20 Mbit/s, and copies of it are joined.
"""

import argparse
import csv
import math
import resource
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from measure import benthoscope

from benthoscope.images.decoding import decode
from benthoscope.synthetic.films import Film, Flight, strip_of

PIECE_S = 30
FLIGHT = Flight((1080, 1920), frames_a_second=30, noise=3, longest_s=PIECE_S)
STRIP_HW = 10_000, 2300  # At this width, the animals keep about their size.


def write_piece(images: Path, path: Path, codec: str) -> None:
    paths = sorted(images.iterdir())
    size_hw = decode(paths[0].read_bytes()).shape[:2]
    down, across = (math.ceil(whole / part) for whole, part in zip(STRIP_HW, size_hw, strict=True))
    pictures = (decode(each.read_bytes()) for each in cycle(paths))
    rows = [np.hstack([*islice(pictures, across)]) for _ in range(down)]
    quality = {"crf": "14", "maxrate": "20M", "bufsize": "20M"}
    Film(strip_of(rows), FLIGHT).write(path, codec, **quality)


def join_copies(piece: Path, path: Path, seconds: float) -> float:
    """Repeat a video without encoding it again, and return the new length in seconds."""
    with av.open(piece) as source, av.open(path, "w") as target:
        original = source.streams.video[0]
        stream = target.add_stream_from_template(original)
        piece_s = float(original.duration * original.time_base)
        copies = max(1, round(seconds / piece_s))
        for copy in range(copies):
            source.seek(0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts += copy * original.duration
                    packet.dts += copy * original.duration
                    packet.stream = stream
                    target.mux(packet)
    return copies * piece_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, metavar="IMAGES", help="images of one size")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--codec", default="libx264", choices=["libx264", "libx265"])
    parser.add_argument("--keep", type=Path, help="a folder for the half minute, to use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        piece = (arguments.keep or Path(scratch)) / f"{arguments.codec}.mp4"
        if not piece.exists():
            write_piece(arguments.images, piece, arguments.codec)
        (folder := Path(scratch, "dive")).mkdir()
        length_s = join_copies(piece, folder / "dive.mp4", 60 * arguments.minutes)
        out = Path(scratch, "found.csv")
        run = benthoscope("detect", folder, "--model", arguments.model, "--out", out)
        with out.open(encoding="utf-8-sig") as file:
            rows = [(row["filename"], row.get("track")) for row in csv.DictReader(file)]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    frames, tracks = ({row[column] for row in rows if row[column]} for column in (0, 1))
    cpu_s = usage.ru_utime + usage.ru_stime
    print(
        f"{length_s:.0f} s of video took {run.seconds:.0f} s, {cpu_s:.0f} s of CPU and "
        f"{run.peak_gb:.2f} GB. {len(rows):,} candidates on {len(frames):,} frames "
        f"are in {len(tracks):,} tracks"
    )


if __name__ == "__main__":
    main()
