"""The settings behind a report: a few in words for its page, and all of them for its tables."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from benthoscope.api.cover import NewCoverSurvey
from benthoscope.api.jobs import JobSettings
from benthoscope.formats.tables import Cell
from benthoscope.models.detector_folder import Origin
from benthoscope.wording import counted
from benthoscope_gateway.reports.history import History, Run
from benthoscope_gateway.reports.methods.cover import describe_design
from benthoscope_gateway.reports.methods.navigation import describe_joining
from benthoscope_gateway.reports.survey import Survey

_LIBRARIES = {"benthoscope": "Benthoscope", "numpy": "NumPy", "scipy": "SciPy"}

Item = TypeVar("Item")


def in_words(survey: Survey, history: History) -> Iterator[tuple[str, str]]:
    """Yield a title and a text for each thing that was set."""
    optics, level = history.optics, survey.summary.level
    yield "Software", ", ".join(f"{_LIBRARIES[name]} {v}" for name, v in history.versions.items())
    yield "Labels", f"Counted by {level}" if level else "Counted as they were given"
    if optics.laser_spacing_m:
        yield "Lasers", f"{optics.laser_spacing_m:g} m apart"
    if optics.field_of_view_deg:
        yield "Field of view", f"{optics.field_of_view_deg:g}°"
    for zone in history.zones:
        edges = (f"{side} {getattr(zone, side):.4g}" for side in ("left", "top", "right", "bottom"))
        yield "Zone", f"In shares of the frame: {', '.join(edges)}"
    for log in survey.logs:
        yield f"Navigation log “{log.name}”", describe_joining(log, survey.volume.time_zone)
    for cover in survey.covers:
        yield f"Cover survey “{cover.survey.name}”", describe_design(cover.survey)
    if audit := survey.summary.audit:
        yield (
            "Audit",
            (
                f"The counts were frozen on {audit.created_at:%Y-%m-%d at %H:%M} UTC. A sample of "
                f"{audit.size:,} was drawn with seed {audit.seed}, and {audit.done:,} were marked."
            ),
        )
    for title, run in _titled("Machine-assisted search", history.runs):
        yield title, " ".join(_job(run, history))
    for title, classifier in _titled("Classifier", history.classifiers.values()):
        labels = counted(len(classifier.labels), "label")
        yield title, f"It has {labels}, and was {_origin(classifier.provenance)}."
    for title, triage in _titled("Triage", history.triages):
        state = "finished" if triage.finished_at else "not finished"
        items = counted(triage.item_count, "item")
        yield title, f"{items}, with the policy “{triage.policy}”, {state}"


def _titled(noun: str, items: Collection[Item]) -> Iterator[tuple[str, Item]]:
    """Number them if there are several. Their ids would mean nothing to a reader."""
    for number, item in enumerate(items, start=1):
        yield f"{noun} {number}" if len(items) > 1 else noun, item


def _job(run: Run, history: History) -> Iterator[str]:
    settings: JobSettings = run.job.settings
    yield (
        f"It looked for animals from {settings.min_size_px:g} to {settings.max_size_px:g} px "
        f"across, with seed {settings.seed}."
    )
    if run.source_volume:
        yield f"It also learnt from “{run.source_volume}”."
    if run.height_ratio != 1:
        yield f"The ratio of the cameras' heights was {run.height_ratio:g}."
    if run.job.model_id and (detector := history.detectors.get(run.job.model_id)):
        origin = detector.provenance
        steps = counted(origin.steps, "step") + " beyond the round before" * origin.warm_started
        yield f"Its last detector was trained for {steps}. It was {_origin(origin)}."


def _origin(origin: Origin) -> str:
    return (
        f"made from {counted(origin.images, 'image')} of “{origin.volume}” and the weights "
        f"{origin.pretrained_weights}, with seed {origin.seed}, Benthoscope "
        f"{origin.benthoscope_version} and TensorFlow {origin.tensorflow_version}"
    )


def every_setting(survey: Survey, history: History) -> Iterator[tuple[Cell, ...]]:
    """Yield what each setting belongs to, its name and its value."""
    records: dict[str, Any] = {
        "versions": history.versions,
        "report": {"level": survey.summary.level},
        "optics": history.optics.model_dump(mode="json"),
        "frames": history.rules.model_dump(mode="json"),
    }
    if audit := survey.summary.audit:
        records["audit"] = audit.model_dump(mode="json", exclude={"id", "volume_id"})
    for number, log in enumerate(survey.logs, start=1):
        records[f"navigation log {number}"] = {
            "name": log.name,
            **log.options.model_dump(mode="json"),
            "times_include_offset": log.corrects_times,
        }
    for cover in survey.covers:
        own = {name: getattr(cover.survey, name) for name in NewCoverSurvey.model_fields}
        records[f"cover survey {cover.survey.id}"] = own
    for run in history.runs:
        records[f"job {run.job.id}"] = run.job.settings.model_dump(mode="json")
    for key, detector in history.detectors.items():
        records[f"detector {key}"] = detector.model_dump(mode="json")
    for key, classifier in history.classifiers.items():
        tables = {"report": {"confusion", "examples", "recall"}}
        records[f"classifier {key}"] = classifier.model_dump(mode="json", exclude=tables)
    for owner, record in records.items():
        yield from ((owner, name, value) for name, value in _flattened(record))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Cell]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, "; ".join(map(str, value)) if isinstance(value, list) else value
