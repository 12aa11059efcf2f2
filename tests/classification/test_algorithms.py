import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.evaluation import confidence
from benthoscope.formats import files
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_detection import saliency
from benthoscope_gateway.classification import class_counts, suggesting
from benthoscope_gateway.classification.few_shot import FewShotClassifier
from benthoscope_training.classifier import head
from benthoscope_training.classifier.validation import folds_of, report_of
from support.scenes.trees import TREE

TAXONOMY = Taxonomy.of_tree(files.parse(TREE.encode()).labels)
SARSII, BASKET, BRITTLE, STAR, ECHINODERM, LITTER = map(
    TAXONOMY.find,
    ("Ophiura sarsii", "Gorgonocephalus", "Ophiuroidea", "Asteroidea", "Echinodermata", "litter"),
)
CLASSES = [SARSII, BASKET, STAR, LITTER]


def clusters(rng, counts, noise=1.0):
    classes = np.repeat(np.arange(len(counts)), counts)
    features = 3 * np.eye(40)[classes] + noise * rng.standard_normal((len(classes), 40))
    return features.astype(np.float32), classes[:, None] == np.arange(len(counts))


@pytest.mark.parametrize(
    ("probabilities", "label", "sure"),
    [
        ((0.8, 0.1, 0.1, 0), SARSII, 0.8),
        ((0.5, 0.4, 0.1, 0), BRITTLE, 0.9),
        ((0.3, 0.2, 0.4, 0.1), ECHINODERM, 0.9),
        ((0.3, 0.1, 0.1, 0.5), LITTER, 0.5),
    ],
)
def test_doubt_between_species_gives_their_ancestor(probabilities, label, sure):
    choice = suggesting.suggested(
        suggesting.label_probabilities(CLASSES, np.array(probabilities)), TAXONOMY
    )
    assert (choice.label_id, choice.confidence) == (label, sure)


def test_only_a_label_that_the_likeliest_class_contradicts_is_doubted():
    assert not suggesting.doubts(
        [STAR, STAR, LITTER], np.array([[0.3, 0.3, 0.4]]), {STAR}, TAXONOMY
    )
    probabilities = np.array([[0.1, 0.1, 0.7, 0.1], [0.4, 0.1, 0.3, 0.2]])
    assert suggesting.doubts(CLASSES, probabilities, {BRITTLE}, TAXONOMY) == pytest.approx([0.8, 0])
    assert not suggesting.doubts(
        CLASSES, probabilities, {TAXONOMY.find("sea cucumber")}, TAXONOMY
    ).any()


@pytest.mark.parametrize(
    ("counts", "classes"),
    [
        ({SARSII: 9, BASKET: 5}, [SARSII, BASKET]),
        ({SARSII: 3, BASKET: 2}, [BRITTLE, BRITTLE]),
        ({SARSII: 3, STAR: 2, LITTER: 4}, [ECHINODERM, ECHINODERM, None]),
        ({SARSII: 9, BASKET: 2}, [SARSII, None]),
        ({BASKET: 1, ECHINODERM: 9}, [ECHINODERM, ECHINODERM]),
    ],
)
def test_rare_classes_are_rolled_up(counts, classes):
    assert [*class_counts.rolled_up(counts, TAXONOMY, 5).values()] == classes


def test_a_limit_on_examples_spares_the_rare_classes():
    classes = [[0]] * 100 + [[1]] * 30 + [[2]] * 4
    for per_class, most, expected in ((None, 44, [20, 20, 4]), (10, 999, [10, 10, 4])):
        drawn = class_counts.draw_examples(classes, per_class, most, seed=0)
        assert np.bincount([classes[index][0] for index in drawn]).tolist() == expected


def test_a_common_class_is_drawn_without_the_rare_one_too():
    classes = [[0, 1]] * 10 + [[0]] * 90
    assert (
        sum(classes[i] == [0] for i in class_counts.draw_examples(classes, 10, 999, seed=0)) == 10
    )


@given(st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=2), st.integers(0, 9))
def test_no_image_is_split_between_folds(examples, seed):
    groups, classes = zip(*examples, (13, True), (14, False), strict=True)
    truth = np.array(classes)[:, None] == (True, False)
    folds = folds_of([*map(str, groups)], truth, np.random.default_rng(seed))
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) > 1


def test_the_report_counts_a_miss_for_the_best_wrong_class():
    truth = np.array([[1, 0, 0, 0], [1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]], bool)
    probabilities = np.array([[7, 1, 1, 1], [3, 6, 1, 0], [3, 6, 1, 0], [2, 3, 4, 1]]) / 10
    report = report_of(probabilities, truth)
    assert (report.top_1, report.top_3, report.recall) == (0.5, 0.75, [0.5, 1, 0, 0])
    assert report.confusion == [(0, 0, 1), (0, 1, 1), (1, 1, 1), (2, 0, 1), (3, 2, 1)]
    assert report_of(np.array([[0.9, 0.2]]), np.ones((1, 2), bool), True).recall == [1, 0]


@pytest.mark.parametrize("is_multiple", [False, True])
def test_overconfidence_is_calibrated_away(is_multiple):
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((3000, 4))
    drawn = logits + rng.gumbel(size=logits.shape)
    one_each = drawn == drawn.max(axis=1, keepdims=True)
    truth = logits + rng.logistic(size=logits.shape) > 0 if is_multiple else one_each
    assert confidence.logit_scale(3 * logits, truth, is_multiple) == pytest.approx(1 / 3, rel=0.1)


@pytest.mark.parametrize(
    ("counts", "is_multiple"), [((90, 9), False), ((40, 0, 9, 9), False), ((30, 30), True)]
)
def test_a_head_tells_the_classes_apart_and_knows_an_outlier(counts, is_multiple):
    rng = np.random.default_rng(0)
    fitted = head.fit(*clusters(rng, counts, 0.3), is_multiple, 20, rng)
    features, truth = clusters(rng, counts, 0.3)
    assert (fitted.logits(features).argmax(axis=1) == truth.argmax(axis=1)).all()
    outliers = features + 9 * np.eye(40)[39]
    assert np.median(fitted.distances(outliers)) > np.quantile(fitted.distances(features), 0.9)


def own_images(count):
    return np.arange(count)[:, None].repeat(2, axis=1)


def test_a_split_is_not_made_sure_by_the_same_animals_in_overlapping_frames():
    rng = np.random.default_rng(0)
    animals, others = rng.standard_normal((2, 40, 200)).astype(np.float32)
    truth = rng.integers(2, size=(40, 1)) == (0, 1)
    seen_thrice = animals.repeat(3, axis=0), truth.repeat(3, axis=0)

    def sureness(stretches):
        return FewShotClassifier(*seen_thrice, stretches).probabilities(others).max(axis=1).mean()

    assert sureness(own_images(120) - (2, 0)) < 0.7 < 0.8 < sureness(own_images(120))


def test_a_split_gets_better_and_surer_with_more_examples():
    rng = np.random.default_rng(0)
    features, truth = clusters(rng, [500] * 3)
    accuracies = []
    for counts in ([1, 1, 1], [4, 3, 3], [60, 20, 20]):
        probabilities = FewShotClassifier(
            *clusters(rng, counts), own_images(sum(counts))
        ).probabilities(features)
        right = probabilities.argmax(axis=1) == truth.argmax(axis=1)
        accuracies.append(right.mean())
        assert probabilities.max(axis=1)[right].mean() > probabilities.max(axis=1)[~right].mean()
    assert 0.5 < accuracies[0] < accuracies[1] < accuracies[2] > 0.85
    assert confidence.calibration_error(probabilities.max(axis=1), right) < 0.05


def test_grad_cam_plus_plus_follows_the_published_formula():
    rng = np.random.default_rng(0)
    maps = tf.constant(rng.random((5, 4, 6)))
    with tf.GradientTape() as tape:
        tape.watch(maps)
        score = tf.reduce_logsumexp(tf.reduce_sum(maps * rng.standard_normal(6), axis=2))
    g, a = tape.gradient(score, maps).numpy(), maps.numpy()
    alpha = g**2 / (2 * g**2 + a.sum(axis=(0, 1)) * g**3)
    expected = np.maximum(a @ (alpha * np.maximum(g, 0)).sum(axis=(0, 1)), 0)
    np.testing.assert_allclose(saliency.grad_cam_plus_plus(a, g), expected)


def test_each_strong_part_of_a_map_gives_a_box():
    coarse = np.ones((10, 10))
    assert not len(saliency.boxes_of(saliency.smoothed(coarse))[0])
    coarse[1:3, 6:9], coarse[6:9, 1:3], coarse[8, 8] = 5, 4, 2
    boxes, peaks = saliency.boxes_of(saliency.smoothed(coarse))
    np.testing.assert_allclose(boxes, [(0.6, 0.1, 0.9, 0.3), (0.1, 0.6, 0.3, 0.9)], atol=0.03)
    assert peaks[0] == 1 > peaks[1]
