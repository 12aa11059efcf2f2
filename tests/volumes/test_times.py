import random
from datetime import UTC, datetime, timedelta

import pytest

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.formats import times
from benthoscope.images.decoding import opened
from benthoscope.images.exif import offset_by_gps
from support.scenes.cameras import photo

NINE = datetime(2026, 1, 5, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "utc_time"),
    [
        ("2026-01-05 09:00:00", None),
        ("5 Jan 2026 9:00 AM", None),
        ("2026-01-05T09:00:00Z", NINE),
        ("2026-01-05 09:00:00 UTC", NINE),
        ("5 Jan 2026 19:00 +10:00", NINE),
    ],
)
def test_a_time_is_in_utc_only_if_it_came_with_a_zone(text, utc_time):
    metadata = Metadata(taken_at=times.parse(text))
    assert (metadata.taken_at, metadata.utc_time) == (NINE, utc_time)
    assert Metadata.model_validate_json(metadata.model_dump_json()).utc_time == utc_time


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, "UTC") for text in ("utc", " Z", "GMT", "+00:00")),
        *((text, "UTC+10:00") for text in ("+10", "+1000", "UTC +10:00", "GMT+10")),
        ("\N{MINUS SIGN}3:30", "UTC-03:30"),
        ("america/new york", "America/New_York"),
    ],
)
def test_zones_are_read_as_people_write_them(text, name):
    assert str(times.parse_zone(text)) == name
    assert str(times.parse_zone(name)) == name


@pytest.mark.parametrize("text", ["EST", "CET", "10", "+25", "Etc/GMT+10", "Europe", "local"])
def test_unclear_zones_are_refused(text):
    with pytest.raises(InvalidInputError, match="is not a time zone"):
        times.parse_zone(text)


def test_reading_a_clock_gives_the_time_at_which_it_showed_that():
    rng = random.Random(0)
    for _ in range(500):
        zone = times.parse_zone(rng.choice(["Europe/Oslo", "Pacific/Chatham", "-09:30", "UTC"]))
        moment = NINE + timedelta(seconds=rng.randrange(-(10**8), 10**8))
        shown = moment.astimezone(zone)
        is_repeated = shown.replace(fold=0).utcoffset() != shown.replace(fold=1).utcoffset()
        expected = None if is_repeated else moment
        assert times.read_clock(shown.replace(tzinfo=None), zone) == expected


@pytest.mark.parametrize("shown", ["2026-10-25 02:30", "2026-03-29 02:30"])
def test_the_hour_in_which_summer_time_changes_is_not_guessed(shown):
    assert times.read_clock(times.parse(shown), times.parse_zone("Europe/Oslo")) is None


@pytest.mark.parametrize(
    ("gps_time", "offset"),
    [((8, 59, 40), timedelta(hours=10)), ((8, 38, 0), None), (None, None)],
    ids=["a fresh fix", "a stale fix", "no fix"],
)
def test_the_gps_time_hints_at_the_zone_of_the_clock(gps_time, offset):
    with opened(photo(90, gps_time=gps_time)) as header:
        assert offset_by_gps(header) == offset
