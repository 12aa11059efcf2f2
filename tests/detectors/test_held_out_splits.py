"""No animal is on both sides of a held-out split, and a region teaches what it is."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.ecology.path import Motion, Step
from benthoscope.evaluation.stretches import blocks_of, earliest_overlapped, touching
from benthoscope.labels.taxonomy import LabelKind, Node, Taxonomy
from benthoscope.models.classifier_folder import FILES, MANIFEST, UNTESTED, ClassifierManifest
from benthoscope.models.detector_folder import unpack
from benthoscope_gateway.labels.main_labels import MainLabelChooser
from benthoscope_training.classifier.validation import splits_without_overlap
from support.walk import classifier_archive


def chain(count, overlapping):
    places = np.arange(count)
    return np.column_stack([np.maximum(places - overlapping, 0), places])


def path(moves):
    """Square frames, each moved on by so many widths. None is a gap in the chain."""
    links = [[] if move is None else [(n, Motion(1, move))] for n, move in enumerate(moves)]
    return [Step(n, 1, True, own) for n, own in enumerate([[], *links])]


@pytest.mark.parametrize(
    ("moves", "earliest"),
    [
        ([0.3] * 6, [0, 0, 0, 0, 1, 2, 3]),
        ([0.6j, 0.6j, None, 0.6j], [0, 0, 1, 3, 3]),
        ([0.8, 0.8, -0.8, -0.7], [0, 0, 1, 0, 0]),
        ([0.001] * 300, [0] * 301),
    ],
)
def test_a_frame_reaches_back_as_far_as_its_seabed_was_seen(moves, earliest):
    assert earliest_overlapped(path(moves)).tolist() == earliest


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 6), st.booleans()), min_size=1))
def test_touching_and_blocks_against_all_pairs(images):
    stretches = np.array([(last - reach, last) for last, reach, _ in images])
    is_chosen = np.array([chosen for *_, chosen in images])
    meet = np.maximum.outer(*[stretches[:, 0]] * 2) <= np.minimum.outer(*[stretches[:, 1]] * 2)
    assert (touching(stretches, is_chosen) == meet[is_chosen].any(axis=0)).all()
    blocks = blocks_of(stretches, size=100)
    assert np.equal.outer(blocks, blocks)[meet].all()


@pytest.mark.parametrize(("count", "overlapping"), [(20, 1), (60, 3), (500, 5)])
def test_folds_of_a_survey_long_chain_learn_from_nothing_that_they_are_tested_on(
    count, overlapping
):
    truth = np.arange(count)[:, None] % 2 == (0, 1)
    splits = splits_without_overlap(chain(count, overlapping), truth, np.random.default_rng(0))
    assert (sum(held for _, held in splits) == 1).all()
    for learnt, held in splits:
        assert (
            abs(np.subtract.outer(np.flatnonzero(learnt), np.flatnonzero(held))).min() > overlapping
        )
        assert learnt.mean() > 0.65


def test_one_scene_cannot_be_split():
    truth = np.arange(8)[:, None] % 2 == (0, 1)
    assert splits_without_overlap(chain(8, 8), truth, np.random.default_rng(0)) is None


def test_the_figures_that_an_earlier_release_called_too_good_are_held_back():
    stored = json.loads(unpack(classifier_archive("dive"), FILES)[MANIFEST])
    assert ClassifierManifest.model_validate(stored).report.top_1 == 1
    stored["notes"] = ["All examples are from one scene of a video, so the figures are too good"]
    manifest = ClassifierManifest.model_validate(stored)
    assert (manifest.report, manifest.notes) == (None, [UNTESTED])


TAXONOMY = Taxonomy(
    [
        Node(1, "Asterias"),
        Node(2, "juvenile"),
        Node(3, "crab"),
        Node(4, "Adult"),
        Node(5, "Mud", kind=LabelKind.SUBSTRATE),
        Node(6, "sea pen", source_id="1367"),
        Node(7, "tall sea pen", parent_id=6),
    ]
)


@pytest.mark.parametrize(
    ("labels", "elsewhere", "subject"),
    [
        (["juvenile", "Asterias"], [], "Asterias"),
        (["Adult", "crab"], [["crab"]], "crab"),
        (["Adult", "crab"], [["Adult", "Asterias"]], "crab"),
        (["Mud", "crab"], [["Mud"]], "crab"),
        (["Adult", "sea pen"], [["Adult"]], "sea pen"),
        (["sea pen", "tall sea pen", "juvenile"], [["sea pen"]], "tall sea pen"),
    ],
)
def test_a_region_teaches_what_it_is_in_any_order_of_its_labels(labels, elsewhere, subject):
    main_labels = MainLabelChooser(
        TAXONOMY, [[*map(TAXONOMY.find, own)] for own in [labels, *elsewhere]]
    )
    for order in permutations(map(TAXONOMY.find, labels)):
        assert TAXONOMY.name(main_labels.of(order)) == subject
