"""Reads COCO datasets, as CVAT, Roboflow, Label Studio and we ourselves write them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import PurePosixPath

from pydantic import ValidationError

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats import documents
from benthoscope.formats.annotations import tracks
from benthoscope.formats.annotations.coco import records
from benthoscope.formats.annotations.coco.records import Annotation, Category, each_entry
from benthoscope.formats.annotations.coco.shapes import ShapeReader
from benthoscope.formats.descriptions import described
from benthoscope.formats.documents import JsonParts
from benthoscope.formats.marks import UNLABELLED, Mark, MarkedImages, View
from benthoscope.formats.names import is_url
from benthoscope.formats.questions import Answers
from benthoscope.labels.lineages import Lineage, TreeLabel, folded, plain, tree_of
from benthoscope.metadata.attributes import attributes_in

ROBOFLOW_FILE = "_annotations.coco.json"
_NO_PARENT = {"", "none"}
_ANIMALS = "animals"
_CROWDS = Question(
    name="crowds",
    text="Every annotation in this file is a mask with iscrowd 1. In COCO that marks a group of "
    "many animals, but some tools write it for every mask. What are they?",
    choices={
        _ANIMALS: "each is one animal",
        "groups": "each is a group, and is left out because it cannot be counted",
    },
)


class Dataset:
    """One file's images and categories, by their ids. Its annotations are read when asked for."""

    def __init__(self, document: JsonParts) -> None:
        if not isinstance(document, dict):
            raise InvalidInputError("not a COCO file: it is a list, and has no images")
        self._document = document
        self.filenames: dict[str, str] = {}
        self._categories = list(self._each(Category, "categories"))
        _by_id("category", ((c.id, plain(c.name)) for c in self._categories))
        info = documents.bytes_of_entry(document["info"]) if "info" in document else b""
        self.info = records.Info()
        with suppress(ValidationError):
            self.info = records.Info.model_validate_json(info)
        self.is_ours = self.info.description == records.OUR_DESCRIPTION
        self.is_label_studios = self.info.contributor == "Label Studio"

    def _each(self, kind: type[records.Entry], part: str) -> Iterator[records.Entry]:
        if part not in self._document:
            raise InvalidInputError(f"not a COCO file: {part}: Field required")
        return each_entry(kind, documents.entries_of(self._document[part], part), part)

    def annotations(self) -> Iterator[Annotation]:
        return self._each(Annotation, "annotations")

    @property
    def view(self) -> View | None:
        if self.is_ours:
            # Earlier releases did not say, and always wrote the places as stored.
            stated = self.info.orientation or View.STORED
            return View(stated) if stated in list(View) else None
        return View.UPRIGHT if self.is_label_studios else None

    def add_images(self, marked: MarkedImages, folder: str = "") -> None:
        """Add the images to `marked` and to `filenames`, with `folder` before their names."""
        pairs = []
        for image in self._each(records.Image, "images"):
            name = folder + image.file_name
            pairs.append((image.id, name))
            facts = marked.image(name)
            # Our own files list every image of a volume, whether anybody has looked at it or not.
            facts.is_reviewed = image.reviewed if self.is_ours else True
            facts.url = image.coco_url if is_url(image.coco_url or "") else None
            if image.width and image.height and min(image.width, image.height) >= 1:
                facts.size = round(image.width), round(image.height)
            if self.is_ours and self.view == View.STORED:
                facts.orientation = image.exif_orientation
            if self.is_ours and image.attributes:
                facts.attributes = attributes_in(image.attributes)
            if image.extra:
                marked.original_names[name] = image.extra.name
        self.filenames = _by_id("image", pairs)

    def categories(self) -> list[Category]:
        """Return the categories in the order of their ids."""
        return sorted(self._categories, key=lambda category: (len(category.id), category.id))


def name_categories(datasets: Iterable[Dataset], marked: MarkedImages) -> list[dict[str, str]]:
    """Return each dataset's labels by their ids, and give `marked` its classes.

    A supercategory becomes a parent only to tell namesakes apart. Many are just "object" or a
    project's name, which have no place in a tree of labels.
    """
    listed = [dataset.categories() for dataset in datasets]
    classes = [c for categories in listed for c in _without_dummy_root(categories)]
    paths = {tuple(map(folded, _lineage(category))) for category in classes}
    namesakes = Counter(path[-1] for path in paths)
    shared = (c for c in classes if namesakes[folded(plain(c.name))] > 1)
    marked.labels, names = tree_of(TreeLabel(_lineage(category)) for category in shared)

    def name_of(category: Category) -> str:
        return names.get(_lineage(category), plain(category.name))

    marked.classes = list(dict.fromkeys(name_of(c) or UNLABELLED for c in classes))
    return [
        {c.id: "" if name_of(c) == UNLABELLED else name_of(c) for c in categories}
        for categories in listed
    ]


def _lineage(category: Category) -> Lineage:
    name, parent = plain(category.name), plain(category.supercategory or "")
    return (name,) if folded(parent) in (*_NO_PARENT, folded(name)) else (parent, name)


def _without_dummy_root(categories: list[Category]) -> list[Category]:
    """Leave out the category 0 that Roboflow names after the project, and puts all others under."""
    if len(categories) > 1:
        root, *others = categories
        is_root = root.id == "0" and root.supercategory == "none"
        if is_root and all(other.supercategory == root.name for other in others):
            return others
    return categories


def is_dataset(document: JsonParts) -> bool:
    return isinstance(document, dict) and bool({"images", "annotations"} & document.keys())


def looks_like_dataset(data: bytes) -> bool:
    """Judge a file without parsing it."""
    is_object = documents.head_of(data).lstrip().startswith("{")
    return is_object and b'"images"' in data and b'"categories"' in data


def datasets_among(files: Mapping[str, bytes]) -> dict[str, bytes]:
    documents_by_name = ((n, data) for n, data in files.items() if n.lower().endswith(".json"))
    return {name: data for name, data in documents_by_name if looks_like_dataset(data)}


def parse(document: JsonParts, answers: Answers) -> MarkedImages:
    return _read({"": Dataset(document)}, answers)


def parse_splits(files: Mapping[str, bytes], answers: Answers) -> MarkedImages:
    """Read all datasets of an export together, such as those for training and for validation."""
    datasets = {}
    for name, data in datasets_among(files).items():
        with naming(name):
            datasets[name] = Dataset(documents.split_json(data))
    if not datasets:
        raise InvalidInputError("it holds no COCO file")
    return _read(datasets, answers)


def _read(datasets: Mapping[str, Dataset], answers: Answers) -> MarkedImages:
    views = {dataset.view for dataset in datasets.values()}
    marked = MarkedImages(view=views.pop() if len(views) == 1 else None)
    marked.polygons_follow_stated_size = all(d.is_label_studios for d in datasets.values())
    labels = name_categories(datasets.values(), marked)
    shapes, listed_in = ShapeReader(), dict[str, str]()
    for (path, dataset), own_labels in zip(datasets.items(), labels, strict=True):
        with naming(path) if path else nullcontext():
            dataset.add_images(marked, _folder_of_images(path) if len(datasets) > 1 else "")
            for name in dataset.filenames.values():
                if listed_in.setdefault(name, path) != path:
                    raise InvalidInputError(
                        f"{listed_in[name]} lists the image {name} too. Give one file at a time"
                    )
            _add_marks(dataset, path, own_labels, shapes, marked, answers)
    tracks.drop_false_tracks(marked, ids_are_animals=True)
    marked.notes += shapes.notes()
    return marked


def _folder_of_images(path: str) -> str:
    """Return the folder of a split whose file lies among its images, as Roboflow's do."""
    file = PurePosixPath(path)
    return f"{file.parent.name}/" if file.name == ROBOFLOW_FILE and file.parent.name else ""


def _add_marks(
    dataset: Dataset,
    path: str,
    labels: Mapping[str, str],
    shapes: ShapeReader,
    marked: MarkedImages,
    answers: Answers,
) -> None:
    count_before, groups = len(marked.marks), 0
    crowd_masks: list[Mark] = []
    for index, entry in enumerate(dataset.annotations()):
        try:
            if entry.image_id not in dataset.filenames or entry.category_id not in labels:
                raise InvalidInputError("names an image or category that is not listed")
            filename, label = dataset.filenames[entry.image_id], labels[entry.category_id]
            track = _track_of(entry, path, dataset.is_ours)
            mark = shapes.mark(entry, filename, label=label, score=entry.score, track=track)
            if dataset.is_ours and (entry.tags or entry.note or entry.outline_source):
                said = described(entry.tags or (), entry.note or "", entry.outline_source or "")
                mark = mark.but(**said)
            if dataset.is_ours and entry.animal_id:
                mark = mark.but(animal=f"{path} {entry.animal_id}".strip())
            if dataset.is_ours and entry.via_track:
                mark = mark.but(via_track=True)
        except InvalidInputError as error:
            raise InvalidInputError(f"annotations.{index}: {error}") from error
        is_mask = isinstance(entry.segmentation, records.Mask)
        # CVAT sets iscrowd for every mask, since COCO has no other place for one.
        is_cvat_mask = is_mask and entry.attributes and entry.attributes.occluded is not None
        if not entry.iscrowd or is_cvat_mask:
            marked.marks += _credited(mark, entry, index)
            documents.check_count(len(marked.marks))
        elif is_mask:
            crowd_masks.append(mark)
        else:
            groups += 1
            marked.images[filename].is_reviewed = False
    if crowd_masks:
        has_others = groups or len(marked.marks) > count_before
        if (answers.given(_CROWDS) if has_others else answers.to(_CROWDS)) == _ANIMALS:
            marked.marks += crowd_masks
            crowd_masks = []
    for mark in crowd_masks:
        marked.images[mark.filename].is_reviewed = False
    what = "groups of animals (iscrowd), whose images therefore do not count as searched"
    if crowd_masks:
        what += (
            ". If each mask is one animal, read the file from the command line with "
            f"--answer {_CROWDS.name}={_ANIMALS}"
        )
    marked.left_out(groups + len(crowd_masks), what)


def _track_of(entry: Annotation, path: str, is_ours: bool) -> str:
    """Return the name of our or CVAT's track. Each file of an export numbers its own."""
    key = entry.track_id if is_ours else entry.attributes and entry.attributes.track_id
    return "" if key is None else f"{path} {key}".strip()


def _credited(mark: Mark, entry: Annotation, index: int) -> list[Mark]:
    """Return a copy of the mark for each of its authors."""
    authors = entry.authors or []
    group = entry.region_id or (f"box {index}" if len(authors) > 1 else "")
    credited = [mark.but(group=group, author=plain(a.name), author_kind=a.kind) for a in authors]
    return credited or [mark.but(group=group) if group else mark]


def _by_id(kind: str, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for key, name in pairs:
        if names.setdefault(key, name) != name:
            raise InvalidInputError(f"the {kind} id {key} is used for both {names[key]} and {name}")
    return names
