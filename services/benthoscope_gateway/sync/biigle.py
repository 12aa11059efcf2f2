"""A volume on a BIIGLE server."""

import base64
import io
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat

from benthoscope import urls
from benthoscope.api.exchange import Connection
from benthoscope.errors import ForbiddenError, InvalidInputError, RemoteError, UnreadableImageError
from benthoscope.formats.annotations.biigle import SHAPES, Attributes, without_query
from benthoscope.formats.marks import ImageFacts, Mark, closed_points
from benthoscope.formats.names import is_url
from benthoscope.formats.times import in_utc
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.images.folders import MAX_FILE_BYTES
from benthoscope.labels.biigle_tree import colour_in
from benthoscope.labels.lineages import TreeLabel, lineages_by_id, plain
from benthoscope.settings import Settings
from benthoscope_gateway.exchange.remote_survey import (
    Listing,
    Outgoing,
    Place,
    RemoteImage,
    labelled,
    unique_names,
)
from benthoscope_gateway.remote.web import Pause, RefusedError, UncertainError, Web
from benthoscope_gateway.sync.zoomify import join_tiles

# BIIGLE allows 10,800 requests an hour. Some are left for the user's own browser.
_REQUESTS_PER_S, _BURST = 2.7, 200
_MAX_SMALL_BYTES = 16 << 20


class Named(BaseModel):
    id: int
    name: str = ""


class _Volume(Named):
    url: str = ""
    media_type_id: int | None = None
    projects: list[Named] = []


class _Label(Named):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    parent_id: int | None = None
    color: str | None = None
    source_id: str | None = None

    def in_tree(self, lineage: tuple[str, ...]) -> TreeLabel:
        return TreeLabel(lineage, colour_in(self.color or ""), self.source_id)


class _Tree(BaseModel):
    labels: list[_Label]


class _User(BaseModel):
    id: int
    firstname: str = ""
    lastname: str = ""

    @property
    def name(self) -> str:
        return plain(f"{self.firstname} {self.lastname}")


class _Member(BaseModel):
    id: int
    role_id: int | None = Field(
        None, validation_alias=AliasChoices("project_role_id", "project_role")
    )


class GivenBy(BaseModel):
    """A label with the user who has attached it."""

    label: _Label
    user: _User | None = None


class _Image(BaseModel):
    taken_at: datetime | None = None
    lat: float | None = None
    lng: float | None = None
    attrs: Attributes | list[Any] | None = None


class _Tiled(BaseModel):
    uuid: str = Field(pattern=r"^[0-9a-fA-F-]{36}$")
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    in_progress: bool | None = Field(default=False, alias="tilingInProgress")


class _Attached(BaseModel):
    label_id: int
    user_id: int | None = None
    created_at: datetime | None = None


class _Annotation(BaseModel):
    id: int
    image_id: int
    # BIIGLE is renaming this field.
    shape_id: int = Field(validation_alias=AliasChoices("shape_id", "shape"))
    points: list[FiniteFloat]
    labels: list[_Attached]
    created_at: datetime | None = None

    def time_of(self, label: _Attached) -> datetime | None:
        """Return when the label was attached, or failing that when the annotation was made."""
        moment = label.created_at or self.created_at
        return in_utc(moment) if moment else None


class Biigle:
    batch_size = 100
    turns_images = False

    def __init__(self, connection: Connection, settings: Settings, pause: Pause) -> None:
        if not connection.email:
            raise InvalidInputError("BIIGLE needs the email address of the token's account")
        basic = base64.b64encode(f"{connection.email}:{connection.token}".encode()).decode()
        credentials = {"Authorization": f"Basic {basic}"}
        secrets = basic, connection.token
        self.web = Web(connection.url, credentials, secrets, settings, pause, self._pace)
        self.target = f"biigle {self.web.site} {connection.id}"
        self.path = f"/api/v1/volumes/{connection.id}"
        self._tiles_url = (connection.tiles_url or f"{self.web.site}/storage/tiles").rstrip("/")
        self._pause, self._due = pause, 0.0

    def title(self) -> str:
        return self._volume.name

    @cached_property
    def holds_videos(self) -> bool:
        """Whether its files are videos, which `biigle_videos` exchanges."""
        kinds = {kind.id: kind.name for kind in self.web.get("/api/v1/media-types", list[Named])}
        return kinds.get(self._volume.media_type_id or 0) == "video"

    def images(self) -> list[RemoteImage]:
        # PHP writes an empty object as a list.
        listed: Any = dict[int, str] | list[None]
        names = self.web.get(f"{self.path}/filenames", listed) or {}
        if not is_url(self._volume.url):
            return [RemoteImage(key, name) for key, name in unique_names(names).items()]
        # The names of a remote volume are the ends of URLs, such as `dive%201/a.jpg?raw=1`.
        paths = unique_names({key: unquote(without_query(name)) for key, name in names.items()})
        return [
            RemoteImage(key, path, urls.joined(self._volume.url, names[key]))
            for key, path in paths.items()
        ]

    def download(self, image: RemoteImage, path: Path) -> ImageFacts:
        record = self.web.get(f"/api/v1/images/{image.id}", _Image)
        with path.open("w+b") as file:
            address = f"{self.web.site}/api/v1/images/{image.id}/file"
            is_tiled = "json" in self.web.download(address, file, MAX_FILE_BYTES)
            file.seek(0)
            start = file.read(_MAX_SMALL_BYTES) if is_tiled else b""
        if is_tiled:
            self._download_tiled(self.web.parsed(start, _Tiled, "/api/v1/images"), image.url, path)
        attributes = record.attrs if isinstance(record.attrs, Attributes) else Attributes()
        # BIIGLE keeps no zone, and puts a Z after whatever the camera's clock showed.
        taken_at = record.taken_at.replace(tzinfo=None) if record.taken_at else None
        stated = attributes.stated(taken_at=taken_at, latitude=record.lat, longitude=record.lng)
        facts = ImageFacts(stated=stated)
        facts.url = urls.shareable(image.url)
        return facts

    def labels(self) -> dict[int, TreeLabel]:
        projects = self._editable_projects()
        if not projects:
            raise InvalidInputError(
                "You are only a guest in the projects of that BIIGLE volume. A push needs an editor"
            )
        return self._labels_of(projects)

    def labels_with(self, in_use: Sequence[_Label]) -> dict[int, TreeLabel]:
        """Return the projects' labels, and those that stay on annotations after their tree left."""
        labels = {label.id: label.in_tree((plain(label.name),)) for label in in_use}
        return labels | self._labels_of(self._volume.projects)

    def annotations(self, images: Sequence[RemoteImage], with_ours: bool) -> Listing:
        found, is_complete = self._annotations(images)
        in_use = self.web.get(f"{self.path}/annotation-labels", list[_Label])
        image_labels = self._image_labels()
        in_use += [each.label for attached in image_labels.values() for each in attached]
        marked, names = labelled(images, self.labels_with(in_use))
        for image in images:
            facts = marked.images[image.name]
            facts.url = urls.shareable(image.url)
            for each in image_labels.get(image.id, ()):
                facts.tag(names[each.label.id], each.user.name if each.user else former_user(None))
        users = {user.id: user.name for user in self.web.get(f"{self.path}/users", list[_User])}
        filenames, left_out_count = {image.id: image.name for image in images}, 0
        for annotation in found:
            try:
                marked.marks += [
                    Mark.drawn(
                        filenames[annotation.image_id],
                        self.shapes[annotation.shape_id],
                        annotation.points,
                        label=names[each.label_id],
                        author=users.get(each.user_id or 0) or former_user(each.user_id),
                        made_at=annotation.time_of(each),
                        group=str(annotation.id),
                    )
                    for each in annotation.labels
                ]
            except (InvalidInputError, KeyError):
                left_out_count += 1
        marked.left_out(left_out_count, "annotations whose shape, image or label is not known")
        label_ids = {str(a.id): [each.label_id for each in a.labels] for a in found}
        return Listing(marked, label_ids, is_complete)

    def create(self, batch: Sequence[Outgoing]) -> list[str]:
        entries = [
            {
                "image_id": each.place.image_id,
                "label_id": each.label_id,
                "confidence": each.confidence,
            }
            | self._shape_of(each.place)
            for each in batch
        ]
        created = self.web.post("/api/v1/image-annotations", entries, list[Named])
        if len(created) != len(batch):
            raise UncertainError(f"BIIGLE confirmed {len(created)} of {len(batch)} annotations")
        # The answer is in no order, but ids are given out in the order of the request.
        return [str(key) for key in sorted(annotation.id for annotation in created)]

    def attach(self, annotation: str, outgoing: Outgoing) -> None:
        label = {"label_id": outgoing.label_id, "confidence": outgoing.confidence}
        self.web.post(f"/api/v1/image-annotations/{int(annotation)}/labels", label, Named)

    def move(self, annotation: str, place: Place) -> None:
        self.web.write("PUT", f"/api/v1/image-annotations/{int(annotation)}", self._shape_of(place))

    def _shape_of(self, place: Place) -> dict[str, Any]:
        shape_ids = {shape: key for key, shape in self.shapes.items()}
        # Rounding may make corners meet, and one such shape would fail a whole batch.
        exact = place.mark.geometry.limited_to(shape_ids)
        geometry = Geometry.checked(exact.shape, closed_points(exact))
        shape_id = shape_ids[geometry.shape]
        return {"shape_id": shape_id, "shape": shape_id, "points": closed_points(geometry)}

    @cached_property
    def _volume(self) -> _Volume:
        return self.web.get(self.path, _Volume)

    @cached_property
    def shape_names(self) -> dict[int, str]:
        return {s.id: s.name.casefold() for s in self.web.get("/api/v1/shapes", list[Named])}

    @cached_property
    def shapes(self) -> dict[int, Shape]:
        return {key: SHAPES[name] for key, name in self.shape_names.items() if name in SHAPES}

    def _editable_projects(self) -> list[Named]:
        """Return the volume's projects whose labels the user may give, which a guest may not."""
        user_id = self.web.get("/api/v1/users/my", _User).id
        guest_ids = [r.id for r in self.web.get("/api/v1/roles", list[Named]) if r.name == "guest"]

        def is_guest_in(project: Named) -> bool:
            members = self.web.get(f"/api/v1/projects/{project.id}/users", list[_Member])
            return any(each.id == user_id and each.role_id in guest_ids for each in members)

        return [project for project in self._volume.projects if not is_guest_in(project)]

    def _image_labels(self) -> dict[int, list[GivenBy]]:
        # PHP writes an empty object as a list.
        listed: Any = dict[int, list[GivenBy]] | list[None]
        return self.web.get(f"{self.path}/files/labels", listed) or {}

    def _labels_of(self, projects: Sequence[Named]) -> dict[int, TreeLabel]:
        labels = {
            label.id: label
            for project in projects
            for tree in self.web.get(f"/api/v1/projects/{project.id}/label-trees", list[_Tree])
            for label in tree.labels
        }
        nodes = {key: (plain(label.name) or "?", label.parent_id) for key, label in labels.items()}
        return {key: labels[key].in_tree(lineage) for key, lineage in lineages_by_id(nodes).items()}

    def _annotations(self, images: Sequence[RemoteImage]) -> tuple[list[_Annotation], bool]:
        """Return the volume's annotations, and whether the list is sure to be complete."""
        try:
            return self.web.get(f"{self.path}/annotations", list[_Annotation]), True
        except RefusedError as error:
            if error.status != 404:
                raise
        # Older servers have them only image by image, less what an annotation session hides.
        return [
            annotation
            for image in images
            for annotation in self.web.get(
                f"/api/v1/images/{image.id}/annotations", list[_Annotation]
            )
        ], False

    def _download_tiled(self, tiled: _Tiled, original: str | None, path: Path) -> None:
        if original:
            with suppress(RemoteError, ForbiddenError), path.open("wb") as file:
                self.web.download(original, file, MAX_FILE_BYTES, signed_in=False)
                return
        if tiled.in_progress:
            raise UnreadableImageError("BIIGLE is still cutting it into tiles")
        folder = f"{self._tiles_url}/{tiled.uuid[:2]}/{tiled.uuid[2:4]}/{tiled.uuid}"

        def fetch(name: str) -> bytes:
            tile = io.BytesIO()
            self.web.download(f"{folder}/{name}", tile, _MAX_SMALL_BYTES, signed_in=False)
            return tile.getvalue()

        join_tiles(fetch, tiled.width, tiled.height, path)

    def _pace(self) -> None:
        """Wait as long as BIIGLE's rate limit requires, after a first burst of requests."""
        now = time.monotonic()
        self._due = max(self._due, now - _BURST / _REQUESTS_PER_S) + 1 / _REQUESTS_PER_S
        if self._due > now:
            self._pause(self._due - now)


def former_user(user_id: int | None) -> str:
    return f"BIIGLE user {user_id}" if user_id else "deleted BIIGLE user"
