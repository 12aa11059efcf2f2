"""The command `benthoscope simulate`."""

import json
import time
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.jobs import Job, NewJob
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.formats.files import read_marks
from benthoscope.formats.questions import Reading
from benthoscope.formats.tables import table_lines
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.evaluation.evaluate import rounded
from benthoscope_cli.progress import say
from benthoscope_cli.simulation.audits import simulated_audits
from benthoscope_cli.simulation.continuous import ContinuousRun
from benthoscope_cli.simulation.goals import goal_for
from benthoscope_cli.simulation.hasty import HastyReviewer
from benthoscope_cli.simulation.reviewer import SimulatedReviewer, View
from benthoscope_cli.simulation.stages import StagedRun
from benthoscope_cli.workspace import Workspace, workspace


class ReviewerKind(StrEnum):
    FLAWLESS = "flawless"
    HASTY = "hasty"


def simulate(
    folder: o.Folder,
    truth: o.Truth,
    out: Annotated[Path, typer.Option(help="The folder for model, report.json and views.csv.")],
    reviewer_kind: Annotated[
        ReviewerKind, typer.Option("--reviewer", help="The hasty one slips, and fits few circles.")
    ] = ReviewerKind.FLAWLESS,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Review in one queue, as the app does.")
    ] = False,
    pace: Annotated[
        float, typer.Option(min=0, max=60, help="Seconds for a patch, while the machine works on.")
    ] = 0,
    bulk: Annotated[
        bool, typer.Option("--bulk", help="Confirm sure candidates in bulk, when that is offered.")
    ] = False,
    aim: o.Aim = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, max=20, help="Rounds of Stages III and IV. Default: 1.")
    ] = None,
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
    from_: o.From = None,
    answer: o.Answer = None,
) -> None:
    """Annotate a survey with a simulated reviewer, who answers from the truth."""
    started = time.monotonic()
    settings = o.job_settings(
        preset,
        set_,
        continuous=continuous,
        aim=aim,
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
    if not continuous and (pace or bulk):
        raise InvalidInputError("--pace and --bulk need --continuous")
    if continuous and rounds is not None:
        raise InvalidInputError("A continuous review chooses its own rounds. Leave out --rounds")
    marked = read_marks(truth, Reading.of(from_, answer))
    outputs.prepare_folder(out)
    is_hasty = reviewer_kind == ReviewerKind.HASTY
    with workspace(folder, server, frame_interval) as space:
        client, objects = space.client, space.locate(marked, truth)
        reviewer = (
            HastyReviewer(client, objects, seed)
            if is_hasty
            else SimulatedReviewer(client, objects, goal_for(settings, objects))
        )
        job = client.create_job(NewJob(volume_id=space.volume_id, settings=settings))
        run: ContinuousRun | StagedRun
        try:
            if continuous:
                run = ContinuousRun(space, reviewer, job.id, pace, started)
                run.run(bulk)
            else:
                run = StagedRun(space, reviewer, job)
                run.run(1 if rounds is None else rounds, is_hasty, out)
        finally:
            outputs.write_text(out / "views.csv", table_lines([View._fields, *reviewer.views]))
        estimate = client.progress(job.id).share_found
        _finish(space, client.job(job.id), out)
        effort = client.effort(job.id)
        via_track = sum(each.via_track for each in client.annotations(space.volume_id))
        audited = simulated_audits(client.counts(space.volume_id), objects, audits, seed)

    in_truth = Counter(mark.label for marks in objects.values() for mark in marks)
    annotated = Counter(mark.label for mark in reviewer.accepted)
    figures = run.figures()
    report = {
        "reviewer": "simulated",
        "reviewer_kind": reviewer_kind.value,
        "settings": settings.model_dump(mode="json"),
        "images": len(space.images),
        "objects": in_truth.total(),
        "annotated": annotated.total(),
        "via_track": via_track,
        "labels": {
            name: {"objects": count, "annotated": annotated[name]}
            for name, count in in_truth.items()
        },
        "views": len(reviewer.views),
        "corrections": reviewer.corrections,
        "estimated_share_found": estimate.share if estimate else None,
        "reviews": reviewer.summary(),
        "effort": effort.model_dump(),
        **rounded(audited),
        **rounded(figures),
        "seconds": rounded(figures.get("seconds", {}) | {"total": time.monotonic() - started}),
    }
    outputs.write_text(out / "report.json", [json.dumps(report, indent=2), "\n"])
    total = f"{annotated.total()} of {in_truth.total()} objects"
    total += f", and {via_track} more sightings through their tracks" if via_track else ""
    say(f"Annotated {total}{', besides those in bulk' if bulk else ''}. The results are in {out}")


def _finish(space: Workspace, job: Job, out: Path) -> None:
    """Finish the review, and write the detector and the annotations."""
    if job.searched_images:
        space.save_model(job, out / "model")
        try:
            space.client.finish_review(job.id)
        except ConflictError as refusal:
            say(f"The simulated review was not finished. {refusal}")
    (out / "annotations.csv").write_bytes(space.client.export(space.volume_id, "csv"))
