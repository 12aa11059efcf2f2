"""Reading navigation logs, and joining them to times."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.api.navigation import LogOptions
from benthoscope.errors import InvalidInputError
from benthoscope.navigation import advice
from benthoscope.navigation.columns import LogColumns, table_of
from benthoscope.navigation.joining import Joiner, Outcome, Shot, fixes_of
from benthoscope.navigation.logs import Log, read_log, seconds_of
from support.metadata import workbook

NINE = datetime(2026, 1, 5, 9, tzinfo=UTC)
GPX = """<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1">
<metadata><time>2020-01-01T00:00:00Z</time></metadata>
<wpt lat="1" lon="1"><time>2026-01-05T09:00:05Z</time></wpt>
<trk><trkseg>
<trkpt lat="54.0" lon="-10.0"><ele>12</ele><time>2026-01-05T09:00:00Z</time></trkpt>
<trkpt lat="55" lon="-11"/>
<trkpt lat="54.001" lon="-10.002"><time>2026-01-05T10:00:10+01:00</time></trkpt>
</trkseg></trk></gpx>"""


def joiner(text, reading=None, **options):
    options = LogOptions(reading=reading or {}, **options)
    table = table_of(text.encode() if isinstance(text, str) else text)
    log = read_log(LogColumns(table, options.reading), options.reading)
    return Joiner(fixes_of(Log.from_bytes(log.to_bytes()), options), options)


def shots(*seconds, has_zone=False):
    moments = [NINE + timedelta(seconds=each) for each in seconds]
    return [Shot("a.jpg", m, None) if has_zone else Shot("a.jpg", None, m) for m in moments]


def halfway(joining):
    """The latitude, longitude, depth and height five seconds after nine."""
    values = joining.join(shots(5, has_zone=joining.fixes.is_utc)).values[0, :4]
    return [None if np.isnan(value) else round(value, 6) for value in values]


def steady(count=30, first=NINE, skip=()):
    times = ((n, first + timedelta(seconds=10 * n)) for n in range(count) if n not in skip)
    rows = (f"{time:%Y-%m-%d %H:%M:%S},{54 + n / 1e4:.4f},-10.5\n" for n, time in times)
    return "time,lat,lon\n" + "".join(rows)


PLACE = [54.0005, -10.001]


@pytest.mark.parametrize(
    ("text", "reading", "expected"),
    [
        (GPX, {}, [*PLACE, None, None]),
        (
            '"","datetime",depth,lon,lat,alt\n"1",2026-01-05 09:00:10,602,-10.002,54.001,3\n'
            '"2",2026-01-05 09:00:00,600,-10,54,2\n',
            {},
            [*PLACE, 601, 2.5],
        ),
        (
            "Time,Temperature,Depth,Image/video-file\n2026:01:05 09:00:00, +16.2 ,001.1 ,\n"
            "2026:01:05 09:00:10, +16.2 ,001.3 ,MOV_0001\n",
            {},
            [None, None, 1.2, None],
        ),
        (
            "Dive 7\nDate;Time;Lat;Lon;Depth\n;UTC;deg;deg;ft\n05.01.2026;09:00:00;54°0' N;10°0' W;"
            "-100,0\n05.01.2026;09:00:10;54°0,06' N;10°0,12' W;-200,0\n",
            {},
            [*PLACE, 45.72, None],
        ),
        (
            workbook(
                log=[["time", "depth"], [datetime(2026, 1, 5, 9), 8], ["2026-01-05 09:00:10", 9]]
            ),
            {},
            [None, None, 8.5, None],
        ),
        (
            "Zeit,Breite,Länge,Tiefe,lat,lon\n05/01/2026 09:00:00,54,-10,10,1,1\n"
            "05/01/2026 09:00:10,54.001,-10.002,20,1,1\n",
            {
                "columns": {
                    "time": "Zeit",
                    "latitude": "breite",
                    "longitude": "Länge",
                    "depth": "Tiefe",
                },
                "depth_unit": "fathoms",
                "day_first": True,
            },
            [*PLACE, 27.432, None],
        ),
        (
            "time,easting,northing,depth\n23:59:00,500000,1,7\n09:00:00,500000,5983521.6627,7\n"
            "09:00:10,500000,5983521.6627,7\n",
            {"epsg": 32629, "first_date": "2026-01-04", "columns": {"depth": None}},
            [54, -9, None, None],
        ),
        (
            "time,depth\n2026-01-05 09:00:00,-4\n2026-01-05 09:00:10,-6\n"
            + "".join(f"2026-01-05 10:00:0{n},3\n" for n in range(3)),
            {"depth_sign": "negative"},
            [None, None, 5, None],
        ),
    ],
)
def test_logs_are_read_as_they_are_written_or_as_she_says(text, reading, expected):
    assert halfway(joiner(text, reading)) == expected


@pytest.mark.parametrize(
    ("text", "reading", "message"),
    [
        ("1,2\n3,4\n", {}, "no row of titles"),
        ("$GPGGA,090000,5400.0,N\n", {}, "raw NMEA"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx/>', {}, "DTD"),
        ('<gpx><trk><trkpt lat="1" lon="2"/></trk></gpx>', {}, "no GPX points with a time"),
        ("when,lat,lon\n2026-01-05 09:00,54,10\n", {}, "recognised as the time"),
        ("time,lat,lon\n", {}, "no rows"),
        ("time,lat,lon\n44214.36695,54,10\n", {}, "day numbers"),
        ("time,lat,lon\n09:00:00,54,10\n", {}, "date of its first row"),
        ("time,lat,lon\n05/01/2026 09:00,54,10\n", {}, "line 2: .* day or month"),
        ("time,lat,lon\n2026-01-05 09:00,NaN,NaN\n", {}, "no row has both"),
        ("time,altitude\n2026-01-05 09:00,3\n", {}, "may be measured from the seabed"),
        ("time,easting,northing\n2026-01-05 09:00,5,6\n", {}, "EPSG code"),
        ("time,easting,northing\n2026-01-05 09:00,5,6\n", {"epsg": 4326}, "no eastings"),
        ("time,easting,northing\n2026-01-05 09:00,5,6\n", {"epsg": 7}, "no projection"),
        (steady(), {"columns": {"depth": "z"}}, "no column called z"),
        (steady() + "2026-01-05 10:00:00Z,54,-10\n", {}, "only some of its times"),
    ],
)
def test_what_cannot_be_read_is_explained(text, reading, message):
    with pytest.raises(InvalidInputError, match=message):
        joiner(text, reading)


def test_fill_values_wild_fixes_and_a_cut_off_line_give_no_position():
    text = steady().replace("54.0003,-10.5", "0,0").replace("54.0009,", "54.0409,")
    joining = joiner(text + "2026-01-05 09:05:00,5")
    values = joining.join(shots(30, 90, 300)).values
    assert values[:2, 0] == pytest.approx([54.0003, 54.0009])
    assert np.isnan(values[2, 0])
    assert joining.fixes.wild == 1
    assert "line 32: it is cut off" in joining.fixes.log.notes[0]


def test_nothing_is_interpolated_across_a_long_gap():
    text, times = steady(skip=range(10, 20)), shots(-1, 0, 90, 91, 199, 200, 291)
    joining = joiner(text)
    joined = joining.join(times)
    outside, covered, in_gap = Outcome.OUTSIDE, Outcome.COVERED, Outcome.IN_A_GAP
    assert [*joined.outcomes] == [outside, covered, covered, in_gap, in_gap, covered, outside]
    assert [*joined.is_placed] == [outcome == covered for outcome in joined.outcomes]
    assert joining.fixes.length_m == pytest.approx(18 * 11.13, rel=0.01)
    assert joiner(text, max_gap_s=110).join(times).is_placed.sum() == 5


@settings(max_examples=25)
@given(st.floats(179.9, 180), st.floats(0, 0.2), st.floats(0, 10), st.sampled_from([1, -1]))
def test_interpolation_takes_the_short_way_round_the_earth(start, step, seconds, side):
    first, last = ((side * degrees + 180) % 360 - 180 for degrees in (start, start + step))
    text = (
        f"time,lat,lon\n2026-01-05 09:00:00,-17,{first:.9f}\n2026-01-05 09:00:10,-17,{last:.9f}\n"
    )
    longitude = joiner(text).join(shots(seconds)).values[0, 1]
    assert abs(longitude) <= 180
    miss = longitude - side * (start + step * seconds / 10)
    assert (miss + 180) % 360 - 180 == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("log_zone", "has_zone", "change"),
    [
        (None, False, {"offset_s": 3 * 3600}),
        (None, True, {"time_zone": "UTC+03:00"}),
        ("UTC", False, {"camera_time_zone": "UTC-03:00"}),
    ],
)
def test_a_clock_that_is_hours_off_gets_the_suggestion_that_mends_it(log_zone, has_zone, change):
    text, times = steady(first=NINE + timedelta(hours=3)), shots(5, 100, has_zone=has_zone)
    joining = joiner(text, time_zone=log_zone)
    joined = joining.join(times)
    assert not joined.is_placed.any()
    (note,) = advice.notes_on(joining, joined)
    assert "2 images" in note
    suggested = advice.suggestion_for(joining, times, joined).options
    assert suggested == LogOptions(**{"time_zone": log_zone} | change)
    mended = joiner(text, **suggested.model_dump(exclude={"reading"}))
    assert mended.join(times).values[:, 0] == pytest.approx([54.00005, 54.001])
    assert advice.suggestion_for(mended, times, mended.join(times)) is None


def test_an_offset_is_suggested_although_another_dive_waits_for_a_zone():
    joining = joiner(steady(first=NINE - timedelta(hours=1)))
    times = shots(5) + shots(1e7, has_zone=True)
    assert advice.suggestion_for(joining, times, joining.join(times)).options.offset_s == -3600


def test_the_hour_that_a_clock_shows_twice_is_left_out():
    rows = "".join(f"2026-10-25 0{hour}:30:00,{hour}0\n" for hour in (1, 2, 3))
    fixes = joiner(f"time,depth\n{rows}", time_zone="Europe/Oslo").fixes
    expected = datetime(2026, 10, 24, 23, 30), datetime(2026, 10, 25, 2, 30)
    assert [*fixes.depths.seconds] == [*map(seconds_of, expected)]
    assert fixes.unclear_times == 1


def test_a_log_with_only_times_in_a_video_is_refused():
    with pytest.raises(InvalidInputError, match="only times in a video"):
        joiner("video_time,lat,lon\n0:00:15,54,-10\n0:00:16,54.00001,-10\n")


def test_rows_that_name_images_are_joined_by_those_names():
    joining = joiner(
        "time,FrameID,video_time,depth_m,lat,lon\n2026-01-05 09:00:00,a.png,0:00:15,-90.3,NaN,NaN\n"
        "2026-01-05 09:00:00,b.png,0:00:45,-88.1,NaN,NaN\n"
    )
    named = [Shot(name, None, None) for name in ("dive/B.png", "a.png", "c.png")]
    np.testing.assert_equal(joining.join(named).values[:, 2], [88.1, 90.3, np.nan])
    assert joining.fixes.log.video_start_s is None


def roles(titles, row="05.03.2026;10:58:07;59,9994;4,9999;188,00;1,50"):
    columns = LogColumns(table_of(f"{titles}\n{row}\n".encode()), LogOptions().reading)
    return [column.role for column in columns.shown()]


@pytest.mark.parametrize(
    "titles",
    [
        "Datum;Uhrzeit;Breite;Länge;Tiefe [m];Altitude [m]",
        "DATUM;Zeit (UTC);Breitengrad;Laenge [Grad];Tiefe_m;Höhe über Grund",
        "Date;Heure;Latitude;Longitude;Profondeur (m);Altimètre",
        "Fecha;Hora;Latitud;Longitud;Profundidad;Altura (m)",
        "Data;Hora;Latitude;Longitude;Profundidade;Distância ao fundo",
        "Dato;Klokkeslett;Breddegrad;Lengdegrad;Dybde;Høyde over bunn",
    ],
)
def test_titles_in_other_languages_are_recognised(titles):
    assert roles(titles) == ["date", "time", "latitude", "longitude", "depth", "height"]


def test_foreign_titles_keep_their_units_and_yield_to_other_meanings():
    log = joiner("Zeitstempel,Tiefe (ft)\n2026-01-05 09:00:00,100\n").fixes.log
    assert log.values[0, 2] == pytest.approx(30.48)
    assert roles("Datum;time;Länge;depth", "WGS84;10:58:07;120;80") == [None, "time", None, "depth"]
    assert roles("Breite;Länge;lat;lon", "1;2;3;4") == [None, None, "latitude", "longitude"]


def test_a_log_in_excels_own_encoding_is_refused_with_the_cure():
    with pytest.raises(InvalidInputError, match=r'not UTF-8.*In Excel, save it as "CSV UTF-8"'):
        table_of("Datum;Breite;Länge\r\n05.03.2026;59,9;4,9\r\n".encode("cp1252"))
