"""Measuring the method against a known truth."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from benthoscope import synthetic
from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.evaluation import metrics
from benthoscope.formats.files import read_marks
from benthoscope.formats.names import match_filenames
from benthoscope.formats.tables import table_lines
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.marked_files import at_level, read_in_pixels, say_notes
from benthoscope_cli.progress import say
from benthoscope_cli.simulation import SimulatedReviewer, View, simulated_audits
from benthoscope_cli.workspace import workspace


def evaluate(
    circles: Annotated[Path, typer.Argument(metavar="CSV", help="Scored circles.")],
    truth: o.Truth,
    images: o.Images = None,
    level: o.Level = None,
    labels: o.Labels = None,
) -> None:
    """Print recall, precision, F2, average precision and how right the labels are, as JSON."""
    scored, true = (read_in_pixels(path, images) for path in (circles, truth))
    scored.labels = true.labels | scored.labels
    for marked in (scored, true):
        at_level(marked, labels, level)
    say_notes(scored, circles)
    say_notes(true, truth)
    found, objects = [marks[0] for marks in scored.annotations()], true.by_image()
    filenames = match_filenames({mark.filename for mark in found}, objects)
    listed = [replace(m, filename=filenames[m.filename]) for m in found if m.filename in filenames]
    if found and not listed:
        raise InvalidInputError(f"{circles} and {truth} have no image in common")
    if len(listed) < len(found):
        say(f"Left out {len(found) - len(listed)} circles on images that {truth} does not list")
    print(json.dumps(_rounded(asdict(metrics.evaluate(listed, objects))), indent=2))


def simulate(
    folder: o.Folder,
    truth: o.Truth,
    out: Annotated[Path, typer.Option(help="The folder for model, report.json and views.csv.")],
    rounds: Annotated[int, typer.Option(min=0, max=20, help="Rounds of Stages III and IV.")] = 1,
    audits: Annotated[
        int, typer.Option(min=0, max=10_000, help="Simulated audits of 30 images, at the end.")
    ] = 0,
    subset: o.Subset = o.DEFAULTS.subset_size,
    min_size: o.MinSize = o.DEFAULTS.min_size_px,
    max_size: o.MaxSize = o.DEFAULTS.max_size_px,
    clusters: o.Clusters = o.DEFAULTS.clusters,
    detector: o.Network = o.DEFAULTS.detector,
    backbone: o.Backbone = None,
    preset: o.Method = o.Preset.DEFAULT,
    set_: o.Set = None,
    steps: o.Steps = None,
    single_class: o.SingleClass = None,
    min_score: o.MinScore = None,
    seed: o.Seed = 0,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Run all four stages, with a simulated reviewer who answers from the truth."""
    settings = o.job_settings(
        preset,
        set_,
        clusters=clusters,
        detector=detector,
        backbone=backbone,
        seed=seed,
        subset_size=subset,
        min_size_px=min_size,
        max_size_px=max_size,
        training_steps=steps,
        single_class=single_class,
        min_score=min_score,
    )
    marked = read_marks(truth)
    outputs.prepare_folder(out)
    seconds: dict[str, float] = defaultdict(float)
    with _timed(seconds, "total"), workspace(folder, server, frame_interval) as space:
        client, objects = space.client, space.locate(marked, truth)
        reviewer = SimulatedReviewer(client, objects, settings.paper)

        def review(round_number: int, stage: ReviewStage) -> None:
            with _timed(seconds, f"stage_{stage}"):
                reviewer.review(job.id, round_number, stage)
            outputs.write_text(out / "views.csv", table_lines([View._fields, *reviewer.views]))
            accepts, views = len(reviewer.accepted), len(reviewer.views)
            say(f"Simulated stage {stage}: {accepts} accepts in {views} views so far")

        with _timed(seconds, "stage_1"):
            job = space.finish(
                client.create_job(NewJob(volume_id=space.volume_id, settings=settings))
            )
        review(1, ReviewStage.PROPOSALS)
        # As in the paper, the subset grows when samples run short.
        while reviewer.samples_wanted() > 0 and job.proposed_images < len(space.images):
            with _timed(seconds, "stage_1"):
                proposed, job = job.proposed_images, space.finish(client.extend(job.id, subset))
            if job.proposed_images == proposed:  # the rest cannot be read
                break
            review(1, ReviewStage.PROPOSALS)
        for round_number in range(1, rounds + 1):
            with _timed(seconds, "stage_3"):
                job = space.finish(client.train(job.id))
                if round_number == rounds and job.searched_images < len(space.images):
                    job = space.finish(client.search_rest(job.id))
            space.save_model(
                job, out / ("model" if round_number == rounds else f"model-{round_number}")
            )
            review(round_number, ReviewStage.CANDIDATES)
        if job.searched_images:
            try:
                client.finish_review(job.id)
            except ConflictError as refusal:
                say(f"The simulated review was not finished. {refusal}")
        (out / "annotations.csv").write_bytes(client.export(space.volume_id, "csv"))
        effort = client.effort(job.id)
        audited = simulated_audits(client.counts(space.volume_id), objects, audits, seed)

    in_truth = Counter(mark.label for marks in objects.values() for mark in marks)
    annotated = Counter(mark.label for mark in reviewer.accepted)
    report = {
        "reviewer": "simulated",
        "settings": settings.model_dump(mode="json"),
        "images": len(space.images),
        "objects": in_truth.total(),
        "annotated": annotated.total(),
        "labels": {
            name: {"objects": count, "annotated": annotated[name]}
            for name, count in in_truth.items()
        },
        "reviews": reviewer.summary(),
        "effort": effort.model_dump(),
        **_rounded(audited),
        "seconds": _rounded(seconds),
    }
    outputs.write_text(out / "report.json", [json.dumps(report, indent=2), "\n"])
    say(f"Annotated {annotated.total()} of {in_truth.total()} objects. The results are in {out}")


def generate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Gets images/ and truth.json.")],
    images: Annotated[int, typer.Option(min=1, max=100_000, help="How many images.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="For everything that is random.")] = 0,
) -> None:
    """Generate a small survey with planted animals, to try things on."""
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInputError(f"{folder} is not empty")
    synthetic.write_track(folder, images, seed=seed)
    say(f"Wrote {images} images and their truth to {folder}")
    say(f"Their laser dots are {synthetic.LASER_SPACING_M} m apart")


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    seconds[name] += time.monotonic() - started


def _rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _rounded(v) if isinstance(v, dict) else v and round(v, 3)
        for name, v in figures.items()
    }
