"""Files of other tools' point counts, and what a volume has made of them."""

import uuid

from benthoscope.api.cover import NewPointAnswer


def give_label(client, point, name):
    answer = NewPointAnswer(key=uuid.uuid4().hex, point_id=point.id, label_id=client.label(name).id)
    client.answer_points(point.survey_id, [answer])


def cover_of(client, survey_id):
    """Return the shares of the whole survey by their labels' names, or None if there are none."""
    result = client.cover_result(survey_id)
    pairs = zip(result.labels, result.all.shares or (), strict=False)
    return {label.name: round(share.value, 9) for label, share in pairs} or None


def cpc(image, points, size=(448, 320), units=15, fields=('"Reef"', '" "')):
    """Return a CPCe file. A point is its place in the file's units, its code and its notes code."""
    width, height = (side * units for side in size)
    lines = [
        f'"C:\\CPCe\\codes, 2011.txt","{image}",{width},{height},16770,12633',
        *(f"0,{height}.65", f"{width}.78,{height}.65", f"{width}.78,0", "0,0"),
        str(len(points)),
        *(f"{x},{y}" for x, y, *_ in points),
        *(f'"{chr(65 + n)}","{p[2]}","Notes","{p[3]}"' for n, p in enumerate(points)),
        *fields,
    ]
    return "".join(f"{line}\r\n" for line in lines).encode("cp1252")


def coralnet(**labels_by_image):
    """Return CoralNet's table. A label such as "Sand by robot" names its annotator."""
    rows = ["Name,Row,Column,Label code,Annotator"]
    for image, labels in labels_by_image.items():
        for number, text in enumerate(labels):
            label, _, author = text.partition(" by ")
            name = f"frame-000{image[-1]}.jpg"
            rows.append(f"{name},{10 + 30 * number},{7 * number},{label},{author or 'ada'}")
    return "\n".join(rows).encode()
