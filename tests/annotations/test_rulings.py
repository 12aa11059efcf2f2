"""What an admin's ruling does to the verdicts before and after it."""

import pytest

from benthoscope.formats import files
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import consensus
from benthoscope_gateway.db import tables as t
from support.scenes.trees import TREE

TAXONOMY = Taxonomy.of_tree(files.parse(TREE.encode()).labels)
AGENTS = {"ann": "person", "bo": "person", "admin": "person", "chief": "person", "net": "model"}
LABELS = {
    "star": "Asteroidea",
    "cucumber": "Holothuroidea",
    "brittle": "Ophiuroidea",
    "sarsii": "Ophiura sarsii",
    "basket": "Gorgonocephalus",
    "litter": "litter",
}


def verdict_of(number, text):
    """Such as "ann star". "!" marks a ruling, and a number the confidence of a triage."""
    name, *words = text.split()
    agent_id = list(AGENTS).index(name) + 1
    return t.Verdict(
        id=number,
        agent_id=agent_id,
        agent=t.Agent(id=agent_id, name=name, kind=AGENTS[name]),
        decision=next((word for word in words if word in ("reject", "clear")), "accept"),
        label_ids=[TAXONOMY.find(LABELS[word]) for word in words if word in LABELS],
        overrules="!" in words,
        level="class" if "class" in words else None,
        confidence=next((float(word) for word in words if word[0].isdigit()), None),
    )


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("ann star, admin cucumber !", "cucumber"),
        ("ann star, bo reject, admin reject !", "rejected"),
        ("ann star, bo reject, admin !", "star"),
        ("ann sarsii, bo basket, admin brittle !", "brittle"),
        ("ann sarsii, bo star, admin brittle class !", "sarsii"),
        ("ann star, admin star litter !", "star litter"),
        # Only a person's new answer reopens it.
        ("ann star, admin cucumber !, ann clear, ann star", "cucumber"),
        ("ann star, admin cucumber !, net litter", "cucumber"),
        ("ann star, admin cucumber !, bo star 0.99", "cucumber"),
        ("ann star, admin cucumber !, ann litter", "disputed"),
        ("ann star, admin cucumber !, bo star", "disputed"),
        ("ann star, admin brittle !, bo sarsii", "sarsii"),
        # It lasts while she keeps to it.
        ("ann star, admin cucumber !, admin cucumber", "cucumber"),
        ("ann star, admin cucumber !, admin clear", "star"),
        ("ann star, admin cucumber !, admin clear, admin cucumber", "disputed"),
        # The later ruling holds, whether it was given in the grid or in a triage.
        ("chief star, admin cucumber !, chief star !", "star"),
        ("ann star, admin cucumber !, chief litter !, chief clear", "cucumber"),
        ("chief star 1, admin cucumber !", "cucumber"),
        ("chief star, admin cucumber !, chief star 1", "star"),
    ],
)
def test_what_a_history_adds_up_to(history, expected):
    verdicts = [verdict_of(*each) for each in enumerate(history.split(", "), start=1)]
    outcome = consensus(verdicts, TAXONOMY)
    short = {TAXONOMY.find(name): word for word, name in LABELS.items()}
    assert (" ".join(map(short.get, outcome.label_ids)) or outcome.status) == expected
