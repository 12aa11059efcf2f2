"""The figures of finds against a truth, by hand and against two other scorers."""

from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benthoscope.evaluation.curves import Outcomes, performance_of
from benthoscope.evaluation.judging import Find, Judge
from benthoscope.evaluation.metrics import evaluate
from benthoscope.evaluation.resampling import block_weights
from benthoscope.evaluation.scorecard import scorecard_of
from benthoscope.evaluation.truth import UNNAMED, Scene, Subject, Truth
from benthoscope.formats.marks import Mark
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.labels.taxonomy import Node, Taxonomy

STARS, ASTERIAS, HENRICIA, CRAB, RUBENS = range(1, 6)
TREE = Taxonomy(
    [
        Node(STARS, "stars", rank="class"),
        Node(ASTERIAS, "Asterias", STARS, "genus"),
        Node(HENRICIA, "Henricia", STARS, "genus"),
        Node(CRAB, "crab", rank="class"),
        Node(RUBENS, "Asterias rubens", ASTERIAS, "species"),
        Node(6, "starfish", synonym_of_id=STARS),
    ]
)
FLAT = [ASTERIAS, HENRICIA, CRAB]


def disc(x, r=10):
    return Geometry(Shape.CIRCLE, (x, 50, r))


def animal(x, label=UNNAMED, is_counted=True):
    return Subject(disc(x), frozenset([label]), is_counted)


def find(place, **scores):
    shape = place if isinstance(place, Geometry) else disc(place)
    return Find(shape, shape.circle, {name.replace("_", " "): s for name, s in scores.items()})


def judge(subjects, finds, level=None, **options):
    """Each image is searched up to x = 1000."""
    scenes = [Scene(own, n, lambda points: points[:, 0] < 1000) for n, own in enumerate(subjects)]
    return Judge(Truth(scenes, TREE, level), finds, **options)


def card(*arguments, **options):
    made = judge(*arguments, **options)
    return scorecard_of(made, block_weights(made.truth.block_count))


def counts(line):
    return line.performance.animals, line.performance.right, line.performance.wrong


def box(rng, near=None):
    if near is None:
        corner, size = rng.uniform(0, 200, 2), rng.uniform(15, 60, 2)
    else:
        edges = np.array(near.box)
        corner, size = (
            edges[:2] + rng.normal(0, 4, 2),
            (edges[2:] - edges[:2]) * rng.uniform(0.8, 1.2),
        )
    return Geometry.of_box(*corner, *(corner + size))


def random_boxes(seed, decimals):
    """Crowded images, with doubles, wrong labels, empty images and one of over 100 finds."""
    rng, subjects, finds = np.random.default_rng(seed), [], []
    for image in range(12):
        own = [Subject(box(rng), frozenset([rng.choice(FLAT).item()])) for _ in range(image)]
        said = [(box(rng, s.geometry), *s.labels) for s in own for _ in range(rng.integers(3))]
        said += [(box(rng), rng.choice(FLAT)) for _ in range(400 if image == 9 else image % 4)]
        scores = rng.random(len(said)).round(decimals).tolist()
        subjects.append(own)
        finds.append([find(b, **{TREE.name(k): s}) for (b, k), s in zip(said, scores, strict=True)])
    return subjects, finds


def coco_entry(image, geometry, label):
    left, top, *_ = edges = geometry.box
    bbox = [left, top, edges.width, edges.height]
    return {"image_id": image, "category_id": label, "bbox": bbox, "area": 1, "iscrowd": 0}


@pytest.mark.parametrize(("seed", "decimals"), [(0, 9), (1, 9), (2, 1)])
def test_coco_average_precision_is_that_of_pycocotools(seed, decimals):
    subjects, finds = random_boxes(seed, decimals)
    true = [coco_entry(n, s.geometry, *s.labels) for n, own in enumerate(subjects) for s in own]
    dataset = COCO()
    dataset.dataset = {
        "info": {},
        "images": [{"id": number} for number in range(len(subjects))],
        "categories": [{"id": label} for label in FLAT],
        "annotations": [entry | {"id": number} for number, entry in enumerate(true, 1)],
    }
    dataset.createIndex()
    results = [
        coco_entry(image, each.geometry, TREE.find(name)) | {"score": score}
        for image, own in enumerate(finds)
        for each in own
        for name, score in each.scores.items()
    ]
    theirs = COCOeval(dataset, dataset.loadRes(results), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()

    ours = card(subjects, finds)
    assert ours.mean.coco == pytest.approx(theirs.stats[:2], abs=1e-9)
    assert ours.mean.coco.mean > 0.01
    for index, label in enumerate(FLAT):
        expected = theirs.eval["precision"][:, :, index, 0, -1].mean()
        assert ours.labels[label].coco.mean == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_any_animal_is_scored_as_the_command_evaluate_does(seed):
    subjects, finds = random_boxes(seed, 12)
    for own in subjects[::2]:
        own[:] = [s._replace(geometry=Geometry(Shape.POINT, s.geometry.circle[:2])) for s in own]
    truth = {str(n): [Mark.at(str(n), s.geometry) for s in own] for n, own in enumerate(subjects)}
    marks = [
        Mark.at(str(n), each.geometry, score=max(each.scores.values()))
        for n, own in enumerate(finds)
        for each in own
    ]
    expected, (ours, coco, _) = evaluate(marks, truth).one_to_one, card(subjects, finds).any_animal
    assert ours.average_precision.value == pytest.approx(expected.average_precision)
    assert (ours.recall.value, ours.precision.value) == (expected.recall, expected.precision)
    assert coco is None


def test_a_resample_is_scored_as_if_its_images_had_been_copied():
    subjects, finds = random_boxes(4, 2)
    weights = block_weights(len(subjects))
    resampled = card(subjects, finds, threshold=0.4).mean.performance
    for column in (1, 500):
        drawn = np.repeat(np.arange(len(subjects)), weights[:, column].astype(int))
        copies = [subjects[n] for n in drawn], [finds[n] for n in drawn]
        copied = card(*copies, threshold=0.4).mean.performance
        for name in ("average_precision", "recall", "precision", "f1"):
            expected = getattr(copied, name).value
            assert getattr(resampled, name).values[column] == pytest.approx(expected)


def test_the_order_of_equal_scores_does_not_matter():
    finds = [find(100, crab=0.5), find(500, crab=0.5)]
    for ordered in (finds, finds[::-1]):
        line = card([[animal(100, CRAB)]], [ordered]).any_animal
        assert line.performance.average_precision.value == 0.5


def test_finer_labels_count_and_coarser_or_unknown_ones_only_find():
    subjects = [[animal(100, ASTERIAS), animal(200, HENRICIA), animal(300, CRAB)]]
    finds = [[find(100, Asterias_rubens=0.9), find(200, starfish=0.8), find(300, Krabbe=0.7)]]
    fine = card(subjects, finds)
    assert counts(fine.any_animal) == (3, 3, 0)
    assert [counts(fine.labels[label]) for label in FLAT] == [(1, 1, 0), (1, 0, 0), (1, 0, 0)]
    assert fine.named_rightly.value == fine.mean.performance.recall.value == pytest.approx(1 / 3)
    assert counts(card(subjects, finds, "class").labels[STARS]) == (2, 2, 0)
    assert card(subjects, finds, "object").mean is None
    assert card(subjects, [[find(100, **{"": 0.9})]]).mean is None


def test_a_find_is_not_judged_where_the_truth_cannot_say():
    subjects = [animal(100, ASTERIAS), animal(200, STARS), animal(300), animal(400, CRAB)]
    subjects += [animal(500, is_counted=False), animal(998, ASTERIAS)]
    places = 100, 200, 300, 400, 500, 501, 1003, 1500
    result = card([subjects], [[find(x, Asterias=0.9) for x in places]])
    # The crab and the second find at 500 are wrong. The find at 1003 is on a counted animal.
    assert counts(result.labels[ASTERIAS]) == (2, 2, 2)
    assert counts(result.labels[STARS]) == (3, 3, 2)
    assert counts(result.any_animal) == (5, 5, 1)
    assert result.named_rightly.value == 3 / 4


def test_a_doubtful_place_does_not_take_the_find_of_an_animal():
    subjects = [[animal(104, is_counted=False), animal(100, CRAB)]]
    assert counts(card(subjects, [[find(104, crab=0.9)]]).labels[CRAB]) == (1, 1, 0)


def test_a_classifier_answers_with_its_likeliest_label_at_the_level():
    # The two animals overlap, so a label that one is given must not find the other.
    subjects = [[animal(100, ASTERIAS), animal(104, CRAB), animal(300)]]
    finds = [find(100, Asterias=0.3, Henricia=0.3, crab=0.4), find(104, Asterias=0.2, crab=0.8)]
    finds = [[*finds, find(300, crab=1.0)]]
    fine, coarse = (card(subjects, finds, level, only_names=True) for level in (None, "class"))
    assert fine.any_animal is None
    assert (counts(fine.labels[ASTERIAS]), counts(fine.labels[CRAB])) == ((1, 0, 0), (1, 1, 1))
    assert [fine.labels[k].performance.average_precision.value for k in (ASTERIAS, CRAB)] == [1, 1]
    # Asterias bears half of the wrong Henricia, which has the same score.
    assert fine.mean.performance.average_precision.value == pytest.approx((1 / 1.5 + 1) / 2)
    assert (fine.named_rightly.value, coarse.named_rightly.value) == (0.5, 1)
    assert judge(subjects, finds, "class", only_names=True).answer(0) == (["stars"], 0.6)


def test_images_that_a_model_could_not_read_are_left_out():
    subjects = [[animal(100, CRAB)], [animal(100, CRAB)], [animal(100, CRAB)]]
    assert counts(card(subjects, [[find(100, crab=0.9)], None, []]).any_animal) == (2, 1, 0)
    assert counts(card(subjects, [[], [], []]).labels[CRAB]) == (3, 0, 0)


def performance(blocks, found_in):
    """Each block has ten animals, which are all found or all missed."""
    own = np.repeat(np.array(found_in, int), 10)
    yes = np.ones(len(own), bool)
    outcomes = Outcomes(own, np.linspace(1, 0.5, len(own)), yes, yes, np.full(blocks, 10))
    return performance_of(outcomes, block_weights(blocks), has_scores=True)


def test_an_interval_rests_on_images_and_never_promises_certainty():
    _, low, high = performance(20, range(10)).recall.bounded()
    assert (low, high) == pytest.approx((0.25, 0.75), abs=0.051)  # 0.43 to 0.57 for 200 animals
    assert performance(5, range(5)).recall.bounded() == pytest.approx((1, 0.929, 1), abs=1e-3)
    assert performance(4, range(2)).recall.bounded() == (0.5, None, None)


def test_the_difference_between_two_models_is_paired():
    better, worse = (performance(40, range(count)).average_precision for count in (26, 20))
    assert worse.bounded().high > better.bounded().low
    assert better.minus(worse).low > 0
    assert better.minus(replace(better)) == pytest.approx((0, 0, 0), abs=0.01)


def test_a_difference_is_no_surer_than_its_two_figures():
    all_found, none = (performance(5, range(count)).average_precision for count in (5, 0))
    assert (all_found.bounded().low, none.bounded().high) == pytest.approx((0.929, 0.071), abs=1e-3)
    assert all_found.minus(none) == pytest.approx((1, 0.899, 1), abs=1e-3)


@pytest.mark.parametrize("name", ["Henricia", "unheard of", "", "stars"])
def test_false_finds_of_a_label_without_animals_lower_the_mean(name):
    subjects = [[animal(100, ASTERIAS), animal(200, CRAB), animal(300, CRAB)]]
    right = [find(100, Asterias=0.9), find(200, crab=0.9), find(300, crab=0.9)]
    result = card(subjects, [right + [find(500 + 50 * n, **{name: 0.99}) for n in range(6)]])
    mean = result.mean.performance
    assert counts(result.mean) == (3, 3, 6)
    assert (mean.average_precision.value, mean.precision.value) == pytest.approx((1 / 3, 1 / 3))
    assert mean.curve == [(None, 1, pytest.approx(1 / 3))]
    assert counts(result.labels[CRAB]) == (2, 2, 0)


def test_the_mean_counts_each_animal_and_each_false_find_once():
    subjects = [[animal(100, STARS), animal(200, ASTERIAS), animal(300, ASTERIAS)]]
    finds = [find(100, Henricia=0.8), find(200, Asterias=0.8), find(500, Asterias=0.9)]
    result = card(subjects, [finds])
    assert counts(result.labels[STARS]) == (3, 2, 1)
    assert counts(result.mean) == (3, 2, 1)
    assert result.mean.performance.average_precision.value == (1 + 1 / 4) / 2


def test_naming_is_measured_for_each_label():
    subjects = [[animal(100, ASTERIAS), animal(200, CRAB), animal(300, CRAB)]]
    result = card(subjects, [[find(x, crab=0.9) for x in (100, 200, 300)]])
    lines = result.any_animal, result.mean, result.labels[ASTERIAS], result.labels[CRAB]
    assert [line.named_rightly.value for line in lines] == [2 / 3, 1 / 2, 0, 1]
