"""Reading a volume's report, its tables and its Darwin Core archive."""

import csv
import io
import zipfile


def report(client, volume_id, file_format, level=None):
    """Returns the file and its notes."""
    file = io.BytesIO()
    notes = client.report_to(file, volume_id, file_format, level)
    return file.getvalue(), notes


def member(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name)


def table(data, name, **dialect):
    return list(csv.DictReader(io.StringIO(member(data, name).decode()), **dialect))


def sheet(data, name):
    return table(data, f"{name}.txt", delimiter="\t", quoting=csv.QUOTE_NONE)


def occurrences(data):
    """By the name of the image and the label."""
    images = {event["eventID"]: event["fieldNumber"] for event in sheet(data, "event")}
    return {
        (images[row["eventID"]], row["verbatimIdentification"]): row
        for row in sheet(data, "occurrence")
    }
