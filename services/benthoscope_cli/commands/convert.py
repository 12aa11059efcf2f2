"""The command `benthoscope convert`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.exchange import Content, Format
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.marks import CpcePaths, MarkedImages
from benthoscope.formats.names import placed
from benthoscope.formats.point_counts import counted_cover, name_at_level, without_common_folder
from benthoscope.formats.questions import Reading
from benthoscope.formats.registry import WRITERS
from benthoscope.images.folders import file_hash
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.marked_files import at_level, read_in_pixels, read_tree
from benthoscope_cli.progress import say


def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="In any format that we read.")],
    to: o.To,
    out: o.FormatOut,
    images: o.Images = None,
    metadata: Annotated[Path | None, typer.Option(help="A metadata CSV or iFDO to add.")] = None,
    base_url: o.BaseUrl = None,
    level: o.Level = None,
    labels: o.Labels = None,
    from_: o.From = None,
    answer: o.Answer = None,
    dataset: o.Dataset = None,
    cpce_images: o.CpceImages = None,
    cpce_codes: o.CpceCodes = None,
) -> None:
    """Convert annotations or sample points from one format to another."""
    reading = Reading.of(from_, answer)
    content = WRITERS[to].content
    marked = read_in_pixels(file, images, reading, dataset, content.is_of_a_survey)
    is_tree = content == Content.LABEL_TREE
    if marked.labels and not (marked.marks or marked.images or is_tree):
        raise InvalidInputError(
            f"{file} is a label tree, which converts only to biigle-labels or labels"
        )
    if content.is_of_a_survey:
        if not marked.sample_points:
            raise InvalidInputError(f"{file} holds no sample points, which {to} is written from")
        if marked.states_proportions and not images:
            without_common_folder(marked)
        marked.cpce_paths = CpcePaths(cpce_images or "", cpce_codes or "")
        _prepare_points(marked, labels, level, content)
    else:
        at_level(marked, labels, level)
    outputs.prepare_format(out, to)
    if metadata:
        more, _ = placed(files.read_marks(metadata), marked.images)
        marked.ifdo_header |= more.ifdo_header
        marked.notes += [f"{metadata}: {note}" for note in more.notes]
        for name, facts in more.images.items():
            marked.images[name].take_over(facts)
    if base_url:
        files.checked_base(base_url)
        for name, facts in marked.images.items():
            facts.url = files.hosted_url(base_url, name)
    if images and to == Format.IFDO:
        for name, facts in marked.images.items():
            facts.sha256 = file_hash(images / name)
    points = [[mark] for mark in marked.sample_points]
    annotations, written = points or marked.annotations(), io.BytesIO()
    files.write(to, annotations, marked, written)
    outputs.write_format(out, to, written)
    for note in (*marked.notes, *marked.answers.notes()):
        say(note)
    what = {
        Content.ANNOTATIONS: f"{len(annotations)} annotations",
        Content.SAMPLE_POINTS: counted(len(points), "sample point"),
        Content.COVER: "the cover",
    }
    say(f"Wrote {what.get(content, 'the labels')} to {out}")


def _prepare_points(
    marked: MarkedImages, labels: Path | None, level: str | None, content: Content
) -> None:
    marked.left_out(len(marked.annotations()), "annotations of animals, which are no sample points")
    if labels:
        marked.labels = read_tree(labels)
    artefacts = name_at_level(marked, level)
    if content == Content.COVER:
        marked.cover = counted_cover(marked, artefacts)
