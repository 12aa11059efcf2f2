import pytest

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


def test_a_lopsided_interval_has_two_margins():
    assert wording.margin(Interval(value=25.1, low=24.6, high=25.634)) == "± 0.53"
    assert wording.margin(Interval(value=10, low=10, high=14.5), True) == "+5 \N{MINUS SIGN}0"
    assert wording.margin(Interval(value=3, low=3, high=3)) == ""
