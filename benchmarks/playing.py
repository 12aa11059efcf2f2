"""How long the player waits for a piece: after a seek, and while it plays on.

Without VIDEOs it generates an hour of 1080p H.264, as MP4 and as a transport stream.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from benthoscope.api.videos import PieceFormat
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip
from benthoscope.video.container import opened
from benthoscope.video.pieces import PieceReader

_SEEKS = 4


def generated(folder: Path, minutes: int) -> Iterator[Path]:
    """Two seconds are encoded, and their packets are repeated."""
    flight = Flight((1080, 1920), legs=STEADY, longest_s=2)
    Film(generated_strip(3000, 1200, 40), flight).write(short := folder / "short.mp4", crf="30")
    for name in ("long.mp4", "long.ts"):
        with av.open(short) as source, av.open(folder / name, "w") as target:
            stream = target.add_stream_from_template(own := source.streams.video[0])
            for repeat in range(30 * minutes):
                source.seek(0)
                shift = repeat * (own.duration or 0)
                for packet in source.demux(own):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        target.mux(packet)
        yield folder / name
        (folder / name).unlink()


def measure(path: Path) -> None:
    with opened(path) as container:
        length_s = (container.file.duration or 0) // av.time_base
    costs = []
    for second in np.random.default_rng(0).integers(max(length_s - 1, 1), size=_SEEKS).tolist():
        reader = PieceReader(path, is_unbroken=True)
        for each in (second, second + 1):
            start = time.perf_counter(), time.process_time()
            reader.piece(each, PieceFormat.MP4)
            costs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        reader.close()
    for name, (wall_s, cpu_s) in zip(
        ("after a seek", "playing on"), np.reshape(costs, (-1, 2, 2)).mean(axis=0), strict=True
    ):
        print(f"{path.name}, {name}: {wall_s:.2f} s, {cpu_s:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, metavar="VIDEO")
    parser.add_argument("--minutes", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.videos or generated(Path(folder), arguments.minutes):
            measure(path)


if __name__ == "__main__":
    main()
