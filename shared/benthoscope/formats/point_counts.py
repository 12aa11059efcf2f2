"""What `convert` does with a file's sample points, which has no project to look labels up in."""

from collections import Counter
from itertools import takewhile

from benthoscope.cover.codes import is_artefact_code
from benthoscope.errors import InvalidInputError
from benthoscope.formats.cover_table import CoverLine, CoverTable
from benthoscope.formats.marks import MarkedImages
from benthoscope.labels.lineages import TreeLabel, folded
from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed, missing_level_notes
from benthoscope.wording import counted


def without_common_folder(marked: MarkedImages) -> None:
    """Shorten CPCe's paths, whose folders mean something only on the computer that wrote them."""
    paths = [name.split("/") for name in marked.images]
    by_depth = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len([*takewhile(lambda folders: len(set(folders)) == 1, by_depth)])
    names = {"/".join(parts): "/".join(parts[shared:]) for parts in paths}
    marked.images = {names[name]: facts for name, facts in marked.images.items()}
    marked.sample_points = [m.but(filename=names[m.filename]) for m in marked.sample_points]


def name_at_level(marked: MarkedImages, level: str | None) -> set[str]:
    """Give the points their labels' valid names at `level`. Return the names of the artefacts.

    A label that the file's tree gives no kind is an artefact if its code is a usual one.
    """
    tree = Taxonomy.of_tree(marked.labels)
    used = dict.fromkeys(mark.label for mark in marked.sample_points if mark.label)
    loose = {folded(name): name for name in reversed(used) if tree.find(name) is None}
    taxonomy = Taxonomy.of_tree(marked.labels | {n: TreeLabel((n,)) for n in loose.values()})
    at_level, names, artefacts = taxonomy.names_at(level), {"": ""}, set()
    others = []
    for name in used:
        label = taxonomy.find(name) or 0
        kind = taxonomy.kind(label)
        if kind == LabelKind.ARTEFACT or (kind is None and is_artefact_code(taxonomy.name(label))):
            names[name] = taxonomy.name(label)
            artefacts.add(names[name])
        else:
            names[name] = at_level[label]
            others.append(label)
    marked.notes += missing_level_notes(taxonomy.outside(others, level), level)
    marked.sample_points = [mark.but(label=names[mark.label]) for mark in marked.sample_points]
    return artefacts


def counted_cover(marked: MarkedImages, artefacts: set[str]) -> CoverTable:
    """Return the cover of the images whose every point has a person's label."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in marked.images}
    for mark in marked.sample_points:
        counts[mark.filename]["" if mark.is_a_prediction else mark.label] += 1
    complete = {name: own for name, own in counts.items() if own and not own[""]}
    seabed = {
        name: Counter({label: own[label] for label in own.keys() - artefacts})
        for name, own in complete.items()
        if own.keys() - artefacts
    }
    if not seabed:
        raise InvalidInputError(
            "No image has a person's label on every point, and some seabed among them. Import the "
            "file into a volume, and label a random sample there"
        )
    labels = sorted({label for own in seabed.values() for label in own}, key=folded)
    lines = [
        CoverLine(name, counts[name].total(), True, [own[label] / own.total() for label in labels])
        for name, own in seabed.items()
    ]
    if incomplete := sum(bool(own[""]) for own in counts.values()):
        images = counted(incomplete, "image")
        marked.notes.append(f"Left out {images} with points that no person has labelled")
    if blank := len(complete) - len(seabed):
        marked.notes.append(f"Left out {counted(blank, 'image')} with nothing but artefacts")
    if artefacts:
        marked.notes.append(
            f"These labels leave the denominator: {listed(sorted(artefacts), 20)}. To change that, "
            "give them another kind in a label table, and give that with --labels"
        )
    return CoverTable(labels, lines)
