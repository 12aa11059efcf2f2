import pytest

from benthoscope.errors import InvalidInputError
from benthoscope.evaluation.metrics import evaluate
from benthoscope.formats.marks import Mark
from benthoscope.geometry.shapes import Geometry, Shape

TRUTH = {
    "a": [Mark("a", 50, 50, 10), Mark("a", 150, 50, 10)],
    "b": [Mark("b", 50, 50, 10)],
    "bare": [],
}


def test_figures_of_a_list_worked_by_hand():
    circles = [
        Mark("a", 52, 50, 12, 0.9),  # hit
        Mark("a", 50, 52, 12, 0.8),  # duplicate
        Mark("bare", 9, 9, 12, 0.7),
        Mark("b", 50, 50, 12, 0.6),  # hit
        Mark("unlisted", 50, 50, 12, 1.0),
    ]
    result = evaluate(circles, TRUTH)
    assert (result.objects, result.circles) == (3, 4)
    strict, loose = result.one_to_one, result.paper_rule
    assert (strict.recall, strict.precision, strict.f2) == pytest.approx((2 / 3, 1 / 2, 10 / 16))
    assert strict.average_precision == pytest.approx((1 + 2 / 4) / 3)
    assert (loose.recall, loose.precision) == pytest.approx((2 / 3, 3 / 4))
    assert loose.average_precision == pytest.approx((1 + 3 / 4) / 3)


def test_one_huge_circle_satisfies_only_the_papers_rule():
    result = evaluate([Mark("a", 100, 50, 200)], TRUTH)
    assert result.one_to_one.recall == 0
    assert (result.paper_rule.recall, result.paper_rule.precision) == pytest.approx((2 / 3, 1))


def test_recall_at_the_papers_precision_ignores_hits_in_the_poor_tail():
    misses = [Mark("bare", 9, 9, 5, 0.5)] * 9
    figures = evaluate(
        [Mark("b", 50, 50, 10, 1), *misses, Mark("a", 50, 50, 10, 0.1)], TRUTH
    ).one_to_one
    assert (figures.recall_at_paper_precision, figures.recall) == pytest.approx((1 / 3, 2 / 3))


def test_no_circles_score_zero_and_no_objects_are_an_error():
    assert evaluate([], TRUTH).one_to_one.f2 == 0
    with pytest.raises(InvalidInputError, match="no objects"):
        evaluate([], {"bare": []})


def point(x, y):
    return Mark.at("a", Geometry(Shape.POINT, (x, y)))


@pytest.mark.parametrize(
    ("found", "true", "recall"),
    [
        (point(270, 200), Mark("a", 200, 200, 80), 1),
        (point(290, 200), Mark("a", 200, 200, 80), 0),
        (Mark("a", 270, 200, 80), point(200, 200), 1),
        (Mark("a", 290, 200, 80), point(200, 200), 0),
        (point(209, 200), point(200, 200), 1),
        (point(211, 200), point(200, 200), 0),
    ],
)
def test_a_point_takes_the_size_of_what_it_is_compared_with(found, true, recall):
    result = evaluate([found], {"a": [true]})
    assert (result.one_to_one.recall, result.paper_rule.recall) == (recall, recall)
