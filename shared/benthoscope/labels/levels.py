"""Converts a file's labels to a chosen level of a label tree."""

from dataclasses import replace

from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import AnnotationTag, Mark, MarkedImages, Tag
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, listed, missing_level_notes


def known_labels(marked: MarkedImages, taxonomy: Taxonomy) -> dict[str, int]:
    """Return the label id for each name in the file. Refuse names that the tree lacks."""
    found = {name: taxonomy.find(name) for name in marked.label_names()}
    if unknown := sorted(name for name, label in found.items() if label is None):
        raise InvalidInputError(f"The label tree does not have these labels: {listed(unknown)}")
    return {name: label for name, label in found.items() if label}


def roll_up(marked: MarkedImages, taxonomy: Taxonomy, level: str | None) -> None:
    """Replace each label by its name at `level`, and each synonym by its valid name."""
    _set_tags_aside(marked, taxonomy)
    if level and taxonomy.level(level) == OBJECT:
        names = dict.fromkeys(["", *marked.label_names()], OBJECT)
    else:
        labels, names_by_id = known_labels(marked, taxonomy), taxonomy.names_at(level)
        names = {name: names_by_id[label] for name, label in labels.items()} | {"": ""}
        marked.notes += missing_level_notes(taxonomy.outside(labels.values(), level), level)
    # Two labels of one annotation may get the same name, and are then kept only once.
    marks: list[Mark] = []
    for annotation in marked.annotations():
        renamed = (replace(mark, label=names[mark.label]) for mark in annotation)
        marks += {(mark.label, mark.credit): mark for mark in renamed}.values()
    marked.marks = marks
    for facts in marked.images.values():
        if facts.tags:
            facts.tags = tuple(dict.fromkeys(Tag(names[t.label], t.credit) for t in facts.tags))


def _set_tags_aside(marked: MarkedImages, taxonomy: Taxonomy) -> None:
    """Turn the labels that the tree declares to be tags into tags of their annotations."""
    if not taxonomy.tags:
        return
    marked.classes = [name for name in marked.classes if taxonomy.find(name) not in taxonomy.tags]
    marks: list[Mark] = []
    for annotation in marked.annotations():
        tags, labelled = {tag.name: tag for tag in annotation[0].tags}, []
        for mark in annotation:
            if (label := taxonomy.find(mark.label)) and label in taxonomy.tags:
                name = taxonomy.name(label)
                tags.setdefault(name, AnnotationTag(name, mark.author, mark.author_kind))
            else:
                labelled.append(mark)
        kept = labelled or [annotation[0].but(label="")]
        marks += [mark.but(tags=tuple(tags.values())) for mark in kept]
    marked.marks = marks
