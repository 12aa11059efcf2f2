import pytest

from benthoscope.api.comparison import GroupEstimate
from benthoscope.api.ecology import Interval
from benthoscope_gateway.reports import wording


def test_halves_are_rounded_up_as_in_the_app():
    total = Interval(value=106.5, low=98.5, high=1204.5)
    assert wording.parts(total, is_total=True) == ("107", "99", "1,205")
    assert wording.percent(0.125) == "13%"


@pytest.mark.parametrize(
    ("number", "text"),
    [
        *[(106.5, "107"), (3479.4, "3,479"), (25.0, "25"), (99.96, "100"), (0, "0")],
        *[(1.125, "1.13"), (2.675, "2.68"), (0.00001234, "0.0000123")],
    ],
)
def test_a_figure_has_three_digits(number, text):
    assert wording.figure(number) == text


def test_a_report_keeps_the_reason_and_drops_the_advice():
    reason = "Audit 3 adds to no found density. No counted frame is reviewed yet"
    assert wording.without_advice(f"{reason}. Review them. Then look again.") == reason
    note = "Frames that have no scale, because the tilt is not known. Give it there: 1,200"
    assert wording.without_advice(note).endswith("is not known: 1,200")


@pytest.mark.parametrize(
    ("row", "texts"),
    [((3.57, 3.5), ["0.00", "7.10"]), ((0.388, 0.0052), ["0.0000", "7.1000"])],
)
def test_the_numbers_of_a_row_have_the_same_decimals(row, texts):
    estimate = GroupEstimate(value=row[0], low=2.36e-11, high=7.1, transects=5)
    assert wording.ends(estimate, wording.places_for([*row, 0, None])) == texts
