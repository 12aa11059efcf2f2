"""Circling within the positions' noise gives no length, and a true halt keeps its own."""

import csv
import io
from types import SimpleNamespace

import numpy as np
import pytest

from benthoscope.navigation.smoothing import are_wild, smoothed
from benthoscope.synthetic.paths import NOISES, PATHS, Leg, logged
from benthoscope_gateway.navigation.stalls import are_stalled
from support.archives import members
from support.scenes.dives import give_times, log_of
from support.scenes.frames import annotate_each, measured, write_frames
from support.surveys import ingested

CIRCLING = PATHS["A square of 6 m, five times"]


def stalled(legs, noise, area_m2):
    """There is a frame of one square metre at each fix, and all seabed that it moves to is new."""
    seconds, points, _ = logged(legs, noise, 1)
    tame = ~are_wild(seconds, points)
    steps_m = np.diff(smoothed(seconds[tame], points[tame]).along_m, prepend=np.nan)
    true_m = np.cumsum([0, *(leg.speed for leg in legs for _ in range(leg.seconds))])
    frames = [
        SimpleNamespace(
            width=9, height=9, whole_area_m2=area_m2, is_measured=True, owned_share=min(share, 1)
        )
        for share in np.diff(true_m[seconds[tame].astype(int)], prepend=-1)
    ]
    return are_stalled(frames, steps_m)


@pytest.mark.parametrize("area_m2", [1, None])
@pytest.mark.parametrize("noise", NOISES)
def test_halts_and_turns_are_not_held_back(noise, area_m2):
    for path in ("With four halts of 5 min", "Winding", "A halt of 20 min"):
        assert not stalled(PATHS[path], NOISES[noise], area_m2).any()


@pytest.mark.parametrize("area_m2", [1, None])
def test_circling_is_held_back_only_where_the_noise_hides_it(area_m2):
    noise = NOISES["1 m, 1 m of drift, 3% wild"]
    assert stalled(CIRCLING, noise, area_m2).mean() > 0.5
    assert not stalled(CIRCLING, NOISES["Exact"], area_m2).any()
    on_the_way = stalled([Leg(600), *CIRCLING, Leg(600)], noise, area_m2)
    assert on_the_way.any()
    assert not on_the_way[:450].any()


def test_new_seabed_without_a_path_has_no_count_per_metre(client, tmp_path):
    volume_id = ingested(client, write_frames(tmp_path, 7, lasers_px=None)).id
    give_times(client, volume_id)
    log = client.add_navigation_log(volume_id, "nav.csv", log_of(range(70), speed=0.012))
    client.apply_navigation_log(log)
    annotate_each(client, volume_id)
    measured(client, volume_id)
    counts = client.segments(volume_id)
    for stretch in (*counts.transects, *counts.segments):
        assert (stretch.length_m, stretch.counts[0].per_m) == (None, None)
        assert stretch.counts[0].per_m2 == pytest.approx(1)
    assert "hardly advance" in counts.notes[0]
    client.report_to(report := io.BytesIO(), volume_id, "csv")
    table = csv.DictReader(io.StringIO(members(report.getvalue()).read("segments.csv").decode()))
    assert "hardly advance" in next(table)["no_density_because"]
