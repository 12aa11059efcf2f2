"""BIIGLE's API as its source describes it, with volume 12."""

import base64
import io
import zipfile
from itertools import count

import pyvips

from benthoscope.api.exchange import Connection
from support.stand_ins.base import Reply, StandIn, require

EMAIL, TOKEN = "user@example.org", "s3cret-biigle-token"
UUID = "ab12cd34-0000-4000-8000-000000000000"
# Not the usual ids, since a client must look them up.
SHAPES = {
    "Point": 11,
    "LineString": 12,
    "Polygon": 13,
    "Circle": 14,
    "Rectangle": 15,
    "Ellipse": 16,
    "WholeFrame": 17,
}
LABELS = [
    {"id": 1, "name": "Fauna", "parent_id": None, "color": "0099ff", "source_id": None},
    {"id": 2, "name": "sea star", "parent_id": 1, "color": "ff8800", "source_id": "123080"},
    {"id": 3, "name": "Holothuroidea", "parent_id": 1, "color": "aa00aa", "source_id": None},
]
# Of the tree of project 6, in which the user is only a guest.
GUESTS_LABEL = {"id": 4, "name": "brittle star", "parent_id": None, "color": "00aa00"}
ROLES = {"admin": 21, "editor": 22, "guest": 23, "expert": 24}
USER = {"id": 3, "firstname": "User", "lastname": "Three"}


class Biigle(StandIn):
    def __init__(self, files):
        self.images = dict(enumerate(files, start=71))
        self.files, self.redirects, self.tiles, self.tiled = files, {}, {}, {}
        self.annotations, self._ids = [], count(900)
        self.confidences = []  # of the annotations that were created through the API
        self.volume = {"id": 12, "name": "Dive 12", "media_type_id": 1, "url": "local://dive12"}
        self.roles, self.trees = {5: "editor", 6: "guest"}, {5: LABELS, 6: [GUESTS_LABEL]}
        self.image_labels = {}
        routes = {
            "GET media-types": lambda _: [{"id": 1, "name": "image"}, {"id": 2, "name": "video"}],
            "GET shapes": lambda _: [{"id": key, "name": name} for name, key in SHAPES.items()],
            "GET volumes/12": lambda _: (
                self.volume | {"projects": [{"id": key} for key in self.roles]}
            ),
            "GET roles": lambda _: [{"id": key, "name": name} for name, key in ROLES.items()],
            "GET users/my": lambda _: USER,
            r"GET projects/(\d+)/users": lambda _, key: [
                {"id": 1, "project_role_id": ROLES["admin"]},
                USER | {"project_role_id": ROLES[self.roles[int(key)]]},
            ],
            "GET volumes/12/files/labels": lambda _: self.image_labels or [],
            "GET volumes/12/filenames": lambda _: self.images or [],
            "GET volumes/12/users": lambda _: [USER],
            "GET volumes/12/annotation-labels": lambda _: LABELS[1:],
            "GET volumes/12/annotations": lambda _: self.annotations,
            r"GET projects/(\d+)/label-trees": lambda _, key: [{"labels": self.trees[int(key)]}],
            r"GET images/(\d+)": self._image,
            r"GET images/(\d+)/file": self._file,
            r"GET images/(\d+)/annotations": lambda _, key: [
                a for a in self.annotations if a["image_id"] == int(key)
            ],
            "POST image-annotations": self._create,
            r"POST image-annotations/(\d+)/labels": self._attach,
            r"PUT image-annotations/(\d+)": self._update,
        }
        super().__init__(
            {route.replace(" ", " /api/v1/"): handle for route, handle in routes.items()}
            | {
                f"GET /storage/tiles/ab/12/{UUID}/(.*)": lambda _, name: self.tiles.get(
                    name, Reply({}, 404)
                )
            }
        )

    def connection(self, **changes):
        given = {"system": "biigle", "url": self.url, "id": 12, "email": EMAIL, "token": TOKEN}
        return Connection(**given | changes)

    def draw(self, image_id, shape, points, *label_ids):
        labels = [{"id": next(self._ids), "label_id": key, "user_id": 3} for key in label_ids]
        place = {"image_id": image_id, "shape_id": SHAPES[shape], "points": points}
        self.annotations.append({"id": next(self._ids), **place, "labels": labels})
        return self.annotations[-1]

    def label_image(self, image_id, label, user=USER):
        attached = {"label_id": label["id"], "user_id": user and user["id"]}
        self.image_labels.setdefault(image_id, []).append(attached | {"label": label, "user": user})

    def tile(self, image_id, pixels):
        """With the very library that BIIGLE tiles with."""
        data = pyvips.Image.new_from_array(pixels).dzsave_buffer(layout="zoomify", Q=98)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if "TileGroup" in name]
            self.tiles = {name[name.index("TileGroup") :]: archive.read(name) for name in names}
        self.tiled[image_id] = {"uuid": UUID, "width": pixels.shape[1], "height": pixels.shape[0]}

    def check(self, request):
        if request.path.startswith("/api/"):
            require(request.headers.get("accept") == "application/json", "To the login page", 302)
            basic = base64.b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
            require(
                request.headers.get("authorization") == f"Basic {basic}", "Unauthenticated.", 401
            )

    def _image(self, _, key):
        measures = {"distance_to_ground": "2.5", "gps_altitude": -4120, "area": 3.1}
        return {
            "filename": self.images[int(key)],
            "taken_at": "2026-01-05T09:00:00.000000Z",
            "lat": 48.9,
            "lng": -16.5,
            "attrs": {"metadata": measures if int(key) % 2 else []},
        }

    def _file(self, _, key):
        if int(key) in self.tiled:
            return {
                "id": int(key),
                "tiled": True,
                "tilingInProgress": False,
                **self.tiled[int(key)],
            }
        if int(key) in self.redirects:
            return Reply({}, 302, {"Location": self.redirects[int(key)]})
        if self.volume["url"].startswith("http"):
            # The name is appended as it stands, since it is a part of a URL already.
            return Reply({}, 302, {"Location": f"{self.volume['url']}/{self.images[int(key)]}"})
        return self.files[self.images[int(key)]]

    def _require_usable(self, label_id):
        """A label must be in a tree of a project in which the user is more than a guest."""
        trees = (self.trees[key] for key, role in self.roles.items() if role != "guest")
        usable = {label["id"] for tree in trees for label in tree}
        require(label_id in usable, "This action is unauthorized.", 403)

    def _update(self, request, key):
        (annotation,) = (a for a in self.annotations if a["id"] == int(key))
        shape_id = request.body.get("shape_id", annotation["shape_id"])
        (shape,) = (name for name in SHAPES if SHAPES[name] == shape_id)
        require(_is_valid(shape, request.body["points"]), "Invalid points")
        annotation.update(shape_id=shape_id, points=request.body["points"])
        return b""

    def _create(self, request):
        require(len(request.body) <= 100, "No more than 100 annotations")
        names = {key: name for name, key in SHAPES.items()}
        for new in request.body:
            require(new["image_id"] in self.images and 0 <= new["confidence"] <= 1, "Invalid")
            self._require_usable(new["label_id"])
            require(_is_valid(names[new["shape_id"]], new["points"]), "Invalid points")
        self.confidences += [new["confidence"] for new in request.body]
        created = [
            self.draw(new["image_id"], names[new["shape_id"]], new["points"], new["label_id"])
            for new in request.body
        ]
        return created[::-1]

    def _attach(self, request, key):
        (annotation,) = (a for a in self.annotations if a["id"] == int(key))
        self._require_usable(request.body["label_id"])
        label = {"id": next(self._ids), "label_id": request.body["label_id"], "user_id": 3}
        require(
            label["label_id"] not in [each["label_id"] for each in annotation["labels"]],
            "Twice",
            400,
        )
        annotation["labels"].append(label)
        return Reply(label, 201)


def _is_valid(shape, points):
    if shape == "Circle":
        return len(points) == 3 and points[2] > 0
    pairs = list(zip(points[::2], points[1::2], strict=True))
    is_closed = repr(pairs[0]) == repr(pairs[-1])
    return {
        "Point": len(pairs) == 1,
        "LineString": len(set(pairs)) >= 2,
        "Polygon": len(pairs) >= 4 and len(set(pairs)) >= 3 and is_closed,
    }.get(shape, len(pairs) == len(set(pairs)) == 4)


class BiigleVideos(Biigle):
    """Volume 12 holds videos, which all last `duration` seconds."""

    def __init__(self, files, duration):
        super().__init__(files)
        self.volume["media_type_id"] = 2
        self.duration, self.sessions, self.unprocessed = duration, [], set()
        routes = {
            "GET volumes/12/annotation-sessions": lambda _: self.sessions,
            r"GET videos/(\d+)": self._video,
            r"GET videos/(\d+)/file": self._video_file,
            r"GET videos/(\d+)/annotations": lambda _, key: [
                a for a in self.annotations if a["video_id"] == int(key)
            ],
            r"POST videos/(\d+)/annotations": self._create_one,
            r"PUT video-annotations/(\d+)": self._replace,
            r"POST video-annotations/(\d+)/labels": self._attach_one,
            r"POST video-annotations/(\d+)/link": self._link,
        }
        self.routes = {k: v for k, v in self.routes.items() if "image" not in k} | {
            route.replace(" ", " /api/v1/"): handle for route, handle in routes.items()
        }
        del self.routes["GET /api/v1/volumes/12/annotations"]

    def follow(self, video_id, shape, key_frames, *labels):
        """Add an annotation, given its points by time. A label is an id or a whole record."""
        annotation = {"id": next(self._ids), "video_id": video_id, "shape_id": SHAPES[shape]}
        annotation["frames"] = list(key_frames)
        annotation["points"] = [] if shape == "WholeFrame" else list(key_frames.values())
        annotation["labels"] = [self._attached(label) for label in labels]
        self.annotations.append(annotation)
        return annotation

    def _attached(self, label):
        label = label if isinstance(label, dict) else LABELS[label - 1]
        return {"id": next(self._ids), "label_id": label["id"], "label": label, "user": USER}

    def _video(self, _, key):
        is_processed = int(key) not in self.unprocessed
        size = len(self.files[self.images[int(key)]]) if is_processed else None
        return {"id": int(key), "duration": self.duration if is_processed else 0, "size": size}

    def _video_file(self, request, key):
        require(int(key) not in self.unprocessed, "", 428)
        return self._file(request, key)

    def _annotation(self, key):
        found = [a for a in self.annotations if a["id"] == int(key)]
        require(found, "Not found", 404)
        return found[0]

    def _require_valid(self, shape_id, body):
        (shape,) = (name for name in SHAPES if SHAPES[name] == shape_id)
        times, points = body["frames"], body["points"]
        require(len(times) == len(points) and None not in (times[0], times[-1]), "Invalid frames")
        for time, own in zip(times, points, strict=True):
            is_valid = own == [] if time is None else _is_valid(shape, own)
            require(is_valid and 0 <= (time or 0) <= self.duration, "Invalid key frame")
        return shape

    def _create_one(self, request, key):
        body = request.body
        shape = self._require_valid(body["shape_id"], body)
        require(None not in body["frames"], "The frames must be numbers")
        self._require_usable(body["label_id"])
        key_frames = dict(zip(body["frames"], body["points"], strict=True))
        return Reply(self.follow(int(key), shape, key_frames, body["label_id"]), 201)

    def _replace(self, request, key):
        annotation = self._annotation(key)
        self._require_valid(annotation["shape_id"], request.body)
        annotation.update(frames=request.body["frames"], points=request.body["points"])
        return b""

    def _attach_one(self, request, key):
        labels, label_id = self._annotation(key)["labels"], request.body["label_id"]
        self._require_usable(label_id)
        require(label_id not in [each["label_id"] for each in labels], "Twice")
        labels.append(self._attached(label_id))
        return Reply(labels[-1], 201)

    def _link(self, request, key):
        kept, other = self._annotation(key), self._annotation(request.body["annotation_id"])
        early, late = sorted((kept, other), key=lambda annotation: annotation["frames"][0])
        apart = late["frames"][0] - early["frames"][-1]
        require(apart >= 0 and early["frames"] != late["frames"], "They must not overlap")
        require(kept["shape_id"] == other["shape_id"], "They must have the same shape")
        for name, gap in (("frames", None), ("points", [])):
            kept[name] = early[name] + (late[name][1:] if apart < 0.1 else [gap, *late[name]])
        given = [each["label_id"] for each in kept["labels"]]
        kept["labels"] += [each for each in other["labels"] if each["label_id"] not in given]
        self.annotations.remove(other)
        return kept
