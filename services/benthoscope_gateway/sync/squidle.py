"""A media collection on a SQUIDLE+ server, with one of its annotation sets."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Generic, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, Field, FiniteFloat

from benthoscope import urls
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Connection
from benthoscope.errors import InvalidInputError, RemoteError, UnreadableImageError
from benthoscope.formats.annotations.squidle import NAME, point_mark
from benthoscope.formats.marks import ImageFacts, Mark, View
from benthoscope.formats.names import name_in_url, without_suffix
from benthoscope.formats.sample_points import keep_one_label_each
from benthoscope.formats.times import in_utc
from benthoscope.geometry.orientation import to_upright, upright_size
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.images.folders import MAX_FILE_BYTES
from benthoscope.labels.lineages import TreeLabel, lineage_of, plain
from benthoscope.metadata.checks import Stated
from benthoscope.settings import Settings
from benthoscope_gateway.exchange.remote_survey import (
    Listing,
    Outgoing,
    Place,
    RemoteImage,
    labelled,
    unique_names,
)
from benthoscope_gateway.remote.web import Pause, Web

T = TypeVar("T", bound=BaseModel)

_SUGGESTIONS = "Suggestions from Benthoscope"
_PAGE, _MAX_ITEMS = 500, 5_000_000
_Offsets = list[tuple[FiniteFloat, FiniteFloat]]


def _id_of(relation: str) -> Any:
    return Field(validation_alias=AliasChoices(f"{relation}_id", AliasPath(relation, "id")))


class _Page(BaseModel, Generic[T]):
    objects: list[T]
    total_pages: int


class _Named(BaseModel):
    id: int
    name: str | None = None


class _Listed(_Named):
    parent_id: int | None = None


class _Set(_Listed):
    media_collection_id: int = _id_of("media_collection")
    label_scheme_id: int = _id_of("label_scheme")


class _Scheme(BaseModel):
    parent_label_scheme_ids: list[int] = []


class _Label(_Named):
    lineage_names: str | None = None

    def in_tree(self) -> TreeLabel:
        return TreeLabel(lineage_of(self.lineage_names or "", self.name or f"label {self.id}"))


class _Pose(BaseModel):
    lat: float | None = None
    lon: float | None = None
    dep: float | None = None
    alt: float | None = None


class _Media(BaseModel):
    id: int
    key: str
    path_best: str | None = None
    kind: str = Field(default="image", validation_alias=AliasPath("media_type", "name"))
    timestamp_start: datetime | None = None
    pose: _Pose | None = None

    def filename(self) -> str:
        name = name_in_url(self.path_best or "")
        has_suffix = without_suffix(self.key) != self.key or not looks_like_image(name)
        return self.key + ("" if has_suffix else PurePosixPath(name).suffix)

    def stated(self) -> Stated:
        pose = self.pose or _Pose()
        return Stated(
            taken_at=self.timestamp_start,
            latitude=pose.lat,
            longitude=pose.lon,
            depth_m=pose.dep,
            height_m=pose.alt,
        )


class _Point(BaseModel):
    id: int
    media_id: int = _id_of("media")
    x: FiniteFloat | None = None
    y: FiniteFloat | None = None
    polygon: _Offsets | None = None
    data_polygon: _Offsets | None = Field(None, validation_alias=AliasPath("data", "polygon"))
    is_targeted: bool | None = None

    @property
    def offsets(self) -> list[float]:
        return [offset for pair in self.polygon or self.data_polygon or [] for offset in pair]

    @property
    def is_sample(self) -> bool:
        """Whether it was placed at random or on a grid. One without a place is the whole image."""
        return self.is_targeted is False and self.x is not None

    @property
    def may_be_sample(self) -> bool:
        return self.is_targeted is None and self.x is not None and not self.offsets


class _User(BaseModel):
    first_name: str | None = None
    last_name: str | None = None
    username: str | None = None

    def name(self) -> str:
        return plain(f"{self.first_name or ''} {self.last_name or ''}") or plain(
            self.username or ""
        )


class _Annotation(BaseModel):
    point: _Point
    label: _Label | None = None
    user: _User | None = None
    updated_at: datetime | None = None


def _filter(name: str, value: object) -> dict[str, Any]:
    return {"name": name, "op": "in" if isinstance(value, list) else "eq", "val": value}


def _pixels(place: Place) -> dict[str, Any]:
    """Return a shape as SQUIDLE+ takes it, in pixels of the upright image."""
    mark, size = place.mark, place.image.size or (0, 0)
    orientation = place.image.known_orientation(mark.filename)
    column, row = to_upright(Geometry(Shape.POINT, (mark.x, mark.y)), size, orientation).points
    width, height = upright_size(size, orientation)
    pixels: dict[str, Any] = {"col": column, "row": row, "width": width, "height": height}
    if mark.shape != Shape.POINT:
        outline = mark.geometry.limited_to(())
        vertices = to_upright(outline, size, orientation).vertices.round(2).tolist()
        pixels["polygon"] = [*vertices, vertices[0]]
    return pixels


class Squidle:
    batch_size = 1
    turns_images = True

    def __init__(self, connection: Connection, settings: Settings, pause: Pause) -> None:
        token = connection.token
        self.web = Web(connection.url, {"X-auth-token": token}, [token], settings, pause)
        self._collection_id, self._set_id = connection.id, connection.annotation_set_id
        self._suggestions_id: int | None = None
        self._opened_ids: set[int] = set()

    @property
    def target(self) -> str:
        return f"squidle {self.web.site} {self._set.id if self._set else 0}"

    def title(self) -> str:
        collection = self.web.get(f"/api/media_collection/{self._collection_id}", _Named)
        return " · ".join(part.name for part in (collection, self._set) if part and part.name)

    def images(self) -> list[RemoteImage]:
        member = {
            "name": "media_collections",
            "op": "any",
            "val": _filter("id", self._collection_id),
        }
        media = {each.id: each for each in self._every_page("media", _Page[_Media], member)}
        names = unique_names({key: each.filename() for key, each in media.items()})
        return [
            RemoteImage(key, names[key], m.path_best if m.kind == "image" else None, m.stated())
            for key, m in media.items()
        ]

    def download(self, image: RemoteImage, path: Path) -> ImageFacts:
        if not image.url:
            raise UnreadableImageError("it is not an image")
        url = self.web.site + image.url if image.url.startswith("/") else image.url
        with path.open("wb") as file:
            self.web.download(url, file, MAX_FILE_BYTES, signed_in=False)
        return ImageFacts(stated=image.stated, url=urls.shareable(url))

    def labels(self) -> dict[int, TreeLabel]:
        if self._set is None:
            raise InvalidInputError("The collection has no annotation set. Make one in SQUIDLE+")
        return self._labels

    def annotations(self, images: Sequence[RemoteImage], with_ours: bool) -> Listing:
        sets = [self._set.id, self._find_suggestions() if with_ours else None] if self._set else []
        in_sets = _filter("annotation_set_id", [key for key in sets if key])
        found = list(self._every_page("annotation", _Page[_Annotation], in_sets)) if sets else []
        in_use = {each.label.id: each.label.in_tree() for each in found if each.label}
        marked, names = labelled(images, in_use | self._labels)
        # SQUIDLE+'s own client turns an image by its EXIF orientation, as a browser does.
        marked.in_fractions, marked.view = True, View.UPRIGHT
        marked.sampled_in = NAME
        doubtful = set()
        filenames, left_out_count = {image.id: image.name for image in images}, 0
        label_ids: dict[str, list[int]] = {}
        of_sample_points: dict[str, list[int]] = {}
        for each in found:
            point = each.point
            if point.is_sample:
                try:
                    marked.sample_points.append(self._sample_point(each, filenames, names))
                except (InvalidInputError, KeyError):
                    left_out_count += 1
                if each.label:
                    of_sample_points.setdefault(str(point.id), []).append(each.label.id)
                continue
            if each.label is None:
                continue
            # A push must know its own points again, whether or not the server says what they are.
            if point.may_be_sample and not with_ours:
                doubtful.add(point.id)
                continue
            label_ids.setdefault(str(point.id), []).append(each.label.id)
            author = each.user.name() if each.user else ""
            try:
                if point.x is None or point.y is None:
                    marked.images[filenames[point.media_id]].tag(names[each.label.id], author)
                    continue
                mark = point_mark(
                    filenames[point.media_id],
                    point.x,
                    point.y,
                    point.offsets,
                    label=names[each.label.id],
                    author=author,
                    made_at=each.updated_at and in_utc(each.updated_at),
                    group=str(point.id),
                )
                marked.marks.append(mark)
            except (InvalidInputError, KeyError):
                left_out_count += 1
        marked.left_out(left_out_count, "annotations that lie on no image of the collection")
        keep_one_label_each(marked)
        marked.left_out(
            len(doubtful),
            "points of which the server does not say whether they are sample points",
        )
        return Listing(marked, label_ids, label_ids_of_sample_points=of_sample_points)

    def _sample_point(
        self, annotation: _Annotation, filenames: Mapping[int, str], names: Mapping[int, str]
    ) -> Mark:
        point, label = annotation.point, annotation.label
        # A set that has a parent holds suggestions, which no person has accepted.
        is_suggested = bool(self._set and self._set.parent_id)
        return point_mark(
            filenames[point.media_id],
            point.x or 0,
            point.y or 0,
            (),
            label=names[label.id] if label else "",
            author=annotation.user.name() if annotation.user else "",
            author_kind=AgentKind.MODEL if is_suggested else AgentKind.IMPORTED,
            made_at=annotation.updated_at and in_utc(annotation.updated_at),
            group=str(point.id),
        )

    def create(self, batch: Sequence[Outgoing]) -> list[str]:
        """The point goes into the user's own set, and its label into our set of suggestions."""
        (outgoing,) = batch
        return [self._create_point(outgoing.place, outgoing.label_id, is_targeted=True)]

    def create_sample_point(self, place: Place, label_id: int | None) -> str:
        return self._create_point(place, label_id, is_targeted=False)

    def _create_point(self, place: Place, label_id: int | None, is_targeted: bool) -> str:
        self._open(place.image_id)
        point = {
            "annotation_set_id": self._set and self._set.id,
            "media_id": place.image_id,
            "t": None,
            "pixels": _pixels(place),
            "is_targeted": is_targeted,
        }
        if label_id:
            point["annotation_label"] = self._suggestion(Outgoing(place, label_id))
        return str(self.web.post("/api/point", point, _Named).id)

    def attach(self, annotation: str, outgoing: Outgoing) -> None:
        point = {"point_id": int(annotation), "user_id": self._user_id}
        self.web.post("/api/annotation", point | self._suggestion(outgoing), _Named)

    def move(self, annotation: str, place: Place) -> None:
        # Without an empty polygon, a shape that has become a point would keep its outline.
        pixels: dict[str, Any] = {"polygon": []} | _pixels(place)
        self.web.write("PATCH", f"/api/point/{int(annotation)}", {"pixels": pixels})

    def _open(self, media_id: int) -> None:
        """Fetch an image's points before adding one, as SQUIDLE+'s own client does.

        That request makes the set's sample points on an image that nobody has viewed yet.
        """
        if self._set and media_id not in self._opened_ids:
            self.web.get(f"/api/media/{media_id}/annotations/{self._set.id}", dict[str, Any])
            self._opened_ids.add(media_id)

    def _suggestion(self, outgoing: Outgoing) -> dict[str, Any]:
        if self._set and self._find_suggestions() is None:
            child = {
                "name": _SUGGESTIONS,
                "description": "Annotations that were accepted in Benthoscope",
                "user_id": self._user_id,
                "parent_id": self._set.id,
                "media_collection_id": self._collection_id,
                "label_scheme_id": self._set.label_scheme_id,
                "is_real_science": False,
                "is_full_bio_score": False,
                "data": {},
            }
            self._suggestions_id = self.web.post("/api/annotation_set", child, _Named).id
        return {
            "annotation_set_id": self._suggestions_id,
            "label_id": outgoing.label_id,
            "likelihood": float(outgoing.confidence),
            "needs_review": outgoing.is_a_models,
        }

    def _find_suggestions(self) -> int | None:
        if self._suggestions_id is None and self._set:
            ours = _filter("parent_id", self._set.id), _filter("user_id", self._user_id)
            sets = self._every_page("annotation_set", _Page[_Named], *ours)
            self._suggestions_id = next((s.id for s in sets if s.name == _SUGGESTIONS), None)
        return self._suggestions_id

    @cached_property
    def _user_id(self) -> int:
        return self.web.get("/api/users/login", _Named).id

    @cached_property
    def _set(self) -> _Set | None:
        if self._set_id is None:
            own = _filter("media_collection_id", self._collection_id)
            sets = self._every_page("annotation_set", _Page[_Listed], own)
            if len(found := [each for each in sets if each.parent_id is None]) > 1:
                listed = ", ".join(f"{each.id} ({plain(each.name or '')})" for each in found[:20])
                raise InvalidInputError(f"Choose one of the collection's annotation sets: {listed}")
            if not found:
                return None
            self._set_id = found[0].id
        chosen = self.web.get(f"/api/annotation_set/{self._set_id}", _Set)
        if chosen.media_collection_id != self._collection_id:
            raise InvalidInputError(
                f"Annotation set {chosen.id} belongs to collection {chosen.media_collection_id}"
            )
        return chosen

    @cached_property
    def _labels(self) -> dict[int, TreeLabel]:
        if self._set is None:
            return {}
        scheme_id = self._set.label_scheme_id
        parents = self.web.get(f"/api/label_scheme/{scheme_id}", _Scheme).parent_label_scheme_ids
        in_scheme = _filter("label_scheme_id", sorted({scheme_id, *parents}))
        return {
            each.id: each.in_tree() for each in self._every_page("label", _Page[_Label], in_scheme)
        }

    def _every_page(self, resource: str, page: type[_Page[T]], *filters: object) -> Iterator[T]:
        # Without an order, pages may overlap and leave gaps.
        query = json.dumps({"filters": filters, "order_by": [{"field": "id", "direction": "asc"}]})
        number = count = 0
        while count <= _MAX_ITEMS:
            number += 1
            found = self.web.get(
                f"/api/{resource}", page, q=query, page=number, results_per_page=_PAGE
            )
            yield from found.objects
            count += len(found.objects)
            if number >= found.total_pages or not found.objects:
                return
        raise RemoteError(f"SQUIDLE+ lists more than {_MAX_ITEMS:,} of {resource}")
