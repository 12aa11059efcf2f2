"""SQUIDLE+'s API as its clients use it, with media collection 42 and annotation set 500."""

import json
import math
from itertools import count

from benthoscope.api.exchange import Connection
from support.stand_ins.base import Reply, StandIn, require

TOKEN = "s3cret-squidle-token"
USER = {"id": 9, "first_name": "User", "last_name": "Nine"}
# Whatever is asked for, so that every list has several pages.
_PAGE = 2
_LINEAGES = {
    86: (1, "Biota"),
    87: (1, "Biota > Sponges > Encrusting"),
    88: (7, "Biota > Macroalgae > Encrusting"),
    89: (7, "Biota > Sea urchins"),
    90: (8, "Of another scheme"),
}


class Squidle(StandIn):
    def __init__(self, urls):
        self._ids = count(1000)
        self.rows = {
            "media": [
                {
                    "id": number,
                    "key": url.rpartition("/")[2].removesuffix(".jpg"),
                    "path_best": url,
                    "media_type": {"name": "image"},
                    "timestamp_start": "2026-01-05T09:00:00",
                    "media_collections": [{"id": 42}],
                }
                for number, url in enumerate(urls, start=7001)
            ],
            "label": [
                {
                    "id": key,
                    "name": path.split(" > ")[-1],
                    "lineage_names": path,
                    "label_scheme_id": scheme,
                }
                for key, (scheme, path) in _LINEAGES.items()
            ],
            "annotation_set": [],
            "annotation": [],
        }
        self.points = {}
        self._opened = set()  # the images that have been fetched for set 500
        self.add_set(500, "Survey")
        super().__init__(
            {
                "GET /api/users/login": lambda _: USER,
                "GET /api/media_collection/42": lambda _: {"id": 42, "name": "Lanterns"},
                "GET /api/label_scheme/7": lambda _: {"id": 7, "parent_label_scheme_ids": [7, 1]},
                r"GET /api/annotation_set/(\d+)": self._one_set,
                "GET /api/(media|label|annotation_set|annotation)": self._list,
                r"GET /api/media/(\d+)/annotations/500": self._open,
                r"PATCH /api/point/(\d+)": self._change_point,
                "POST /api/annotation_set": self._create_set,
                "POST /api/point": self._create_point,
                "POST /api/annotation": lambda r: self._suggest(r.body["point_id"], r.body),
            }
        )

    def connection(self, **changes):
        return Connection(
            **{"system": "squidle", "url": self.url, "id": 42, "token": TOKEN} | changes
        )

    def add_set(self, key, name, parent_id=None):
        self.rows["annotation_set"].append(
            {
                "id": key,
                "name": name,
                "parent_id": parent_id,
                "user_id": 9,
                "media_collection_id": 42,
            }
        )

    def draw(self, media_id, x, y, label_id, **more):
        key = next(self._ids)
        self.points[key] = {"id": key, "media_id": media_id, "x": x, "y": y}
        self.points[key] |= {"is_targeted": True, **more}
        self._label(key, 500, label_id)
        return self.points[key]

    def suggestions(self):
        return [a for a in self.rows["annotation"] if a["annotation_set_id"] != 500]

    def accept_suggestions(self):
        """The owner of the set copies each suggestion into it."""
        for suggestion in self.suggestions():
            for row in self.rows["annotation"]:
                if (row["annotation_set_id"], row["point"]) == (500, suggestion["point"]):
                    row["label"] = suggestion["label"]

    def check(self, request):
        require(request.headers.get("x-auth-token") == TOKEN, "Not signed in", 401)

    def _label(self, point_id, set_id, label_id):
        label = next((each for each in self.rows["label"] if each["id"] == label_id), None)
        row = {"id": next(self._ids), "annotation_set_id": set_id, "label": label, "user": USER}
        self.rows["annotation"].append(row | {"point": self.points[point_id]})
        return Reply(row, 201)

    def _one_set(self, _, key):
        (row,) = (row for row in self.rows["annotation_set"] if row["id"] == int(key))
        return {
            "id": row["id"],
            "name": row["name"],
            "media_collection": {"id": 42},
            "label_scheme": {"id": 7},
        }

    def _list(self, request, resource):
        query, page = json.loads(request.query["q"]), int(request.query["page"])
        require(query["order_by"] and page >= 1, "Pages need an order", 400)
        rows = [row for row in self.rows[resource] if all(_holds(row, f) for f in query["filters"])]
        objects = rows[(page - 1) * _PAGE : page * _PAGE]
        return {"objects": objects, "page": page, "total_pages": math.ceil(len(rows) / _PAGE)}

    def _create_set(self, request):
        wanted = {"user_id": 9, "parent_id": 500, "media_collection_id": 42, "label_scheme_id": 7}
        require(wanted.items() <= request.body.items(), "Invalid set", 400)
        self.add_set(key := next(self._ids), request.body["name"], 500)
        return Reply({"id": key}, 201)

    def _create_point(self, request):
        new = request.body
        require(new["annotation_set_id"] == 500, "A point belongs in the parent set", 400)
        # The server makes an image's own points when it is first fetched, and its client always
        # lets it do so before posting.
        require(new["media_id"] in self._opened, "Fetch the image's annotations first", 400)
        x, y, offsets = _in_shares(new["pixels"])
        # The parent set gets an annotation without a label.
        is_targeted = new.get("is_targeted", False)
        point = self.draw(new["media_id"], x, y, None, polygon=offsets, is_targeted=is_targeted)
        if "annotation_label" in new:
            self._suggest(point["id"], new["annotation_label"])
        return Reply(point, 201)

    def _open(self, _, key):
        self._opened.add(int(key))
        return {"annotations": [p for p in self.points.values() if p["media_id"] == int(key)]}

    def _change_point(self, request, key):
        x, y, offsets = _in_shares(request.body["pixels"])
        self.points[int(key)].update(x=x, y=y, polygon=offsets)
        return self.points[int(key)]

    def _suggest(self, point_id, label):
        children = [row["id"] for row in self.rows["annotation_set"] if row["parent_id"] == 500]
        require(label["annotation_set_id"] in children, "A suggestion belongs in a child set", 400)
        require(label["label_id"] in range(86, 90), "Not in the scheme", 400)
        return self._label(point_id, label["annotation_set_id"], label["label_id"])


def _in_shares(pixels):
    width, height = pixels["width"], pixels["height"]
    x, y = pixels["col"] / width, pixels["row"] / height
    return x, y, [[px / width - x, py / height - y] for px, py in pixels.get("polygon", [])]


def _holds(row, condition):
    value, wanted = row[condition["name"]], condition["val"]
    if condition["op"] == "any":
        return any(_holds(each, wanted) for each in value)
    return {"eq": value == wanted, "in": isinstance(wanted, list) and value in wanted}[
        condition["op"]
    ]
