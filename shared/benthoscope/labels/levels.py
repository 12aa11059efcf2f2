"""A file's labels at a level of a label tree."""

from dataclasses import replace

from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import MarkedImages, Tag
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, left_as_they_are, listed


def known_labels(marked: MarkedImages, taxonomy: Taxonomy) -> dict[str, int]:
    """The label for each name that the file uses."""
    found = {name: taxonomy.find(name) for name in marked.label_names()}
    if unknown := sorted(name for name, label in found.items() if label is None):
        raise InvalidInputError(f"The label tree does not have these labels: {listed(unknown)}")
    return {name: label for name, label in found.items() if label}


def roll_up(marked: MarkedImages, taxonomy: Taxonomy, level: str | None) -> None:
    """Synonyms give way to valid names too."""
    if level and taxonomy.level(level) == OBJECT:
        names = dict.fromkeys(["", *marked.label_names()], OBJECT)
    else:
        labels, names_by_id = known_labels(marked, taxonomy), taxonomy.names_at(level)
        names = {name: names_by_id[label] for name, label in labels.items()} | {"": ""}
        marked.notes += left_as_they_are(taxonomy.outside(labels.values(), level), level)
    # An annotation's labels may become one, but annotations stay apart.
    marked.marks = [
        mark
        for annotation in marked.annotations()
        for mark in {
            (names[m.label], m.credit): replace(m, label=names[m.label]) for m in annotation
        }.values()
    ]
    for facts in marked.images.values():
        if facts.tags:
            facts.tags = tuple(dict.fromkeys(Tag(names[t.label], t.credit) for t in facts.tags))
