"""What the methods say of how the animals were found and named."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import ReviewBasis
from benthoscope.api.jobs import Job
from benthoscope.models.detector_folder import Manifest
from benthoscope.models.detectors import Detector
from benthoscope.wording import counted
from benthoscope_gateway.bulk.wording import in_a_paper
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.reports.credits import by_whom
from benthoscope_gateway.reports.methods.facts import Facts, Study, added
from benthoscope_gateway.reports.wording import joined, span

_REVIEWS = {
    ReviewBasis.MARKED: "marked as fully searched",
    ReviewBasis.IMPORT: "searched by the authors of imported annotations",
    ReviewBasis.SEARCH: "reviewed through a detector's candidates",
}
_CITATIONS = {Detector.MASKRCNN: " (He et al. 2017)", Detector.RETINANET: " (Lin et al. 2017)"}
_BACKBONES = {
    "mobilenetv3": "MobileNetV3 backbone (Howard et al. 2019)",
    "resnet": "ResNet backbone (He et al. 2016)",
}


def describe_annotation(study: Study) -> Iterator[str]:
    if assisted := study.having(
        lambda each: any(r.job.proposed_images and r.job.searched_images for r in each.history.runs)
    ):
        yield study.where(
            assisted,
            "Annotation was assisted by a machine after MAIA (Zurowietz et al. 2018), in which "
            "reviewed proposals train a detector, whose candidates are reviewed in turn.",
        )
    yield from _proposals(study)
    yield from _detectors(study)
    if named := study.having(lambda each: each.history.classifiers):
        yield study.where(named, "An image classifier was used to suggest labels.")
    yield from _decisions(study)
    yield from study.each(lambda survey: [*map(in_a_paper, survey.history.confirmations)])
    yield from _reviewed_frames(study)


def _distinct(surveys: Sequence[Facts]) -> list[Facts]:
    return [*{survey.name: survey for survey in surveys}.values()]


def _amount(numbers: Sequence[int], noun: str) -> str:
    """Such as "20 frames", or "20 to 35 frames"."""
    if min(numbers) == max(numbers):
        return counted(numbers[0], noun)
    return f"{span(numbers)} {noun}s"


def _proposals(study: Study) -> Iterator[str]:
    alike = defaultdict[str, list[tuple[Facts, Job]]](list)
    for survey in study.counted:
        for job in (run.job for run in survey.history.runs if run.job.proposed_images):
            how = method_of(job.settings).describe_proposing(job.settings)
            how = "from the saliency maps of a classifier" if job.classifier_id else how
            alike[how].append((survey, job))
    for how, runs in alike.items():
        frames = _amount([job.proposed_images for _, job in runs], "frame")
        each = f" in each of {len(runs):,} runs" * (len(runs) > 1)
        yield study.where(
            _distinct([survey for survey, _ in runs]),
            f"Regions of interest were proposed {how}, on {frames}{each}.",
        )


def _architecture(manifest: Manifest) -> str:
    detector, weights = manifest.detector, manifest.provenance.pretrained_weights
    reduced = "reduced " * (detector == Detector.MASKRCNN and not manifest.paper)
    backbone = next((f" with a pretrained {v}" for k, v in _BACKBONES.items() if k in weights), "")
    return f"a {reduced}{detector.traits.title}{_CITATIONS.get(detector, '')}{backbone}"


def _detectors(study: Study) -> Iterator[str]:
    alike = defaultdict[str, list[tuple[Facts, Job, Manifest]]](list)
    for survey in study.counted:
        for job in (run.job for run in survey.history.runs):
            if job.model_id and job.searched_images:
                manifest = survey.history.detectors[job.model_id]
                alike[_architecture(manifest)].append((survey, job, manifest))
    for architecture, runs in alike.items():
        surveys, jobs, manifests = zip(*runs, strict=True)
        yield study.where(_distinct(surveys), f"Candidates were detected by {architecture}.")
        rounds = [job.round for job in jobs]
        searched = _amount([job.searched_images for job in jobs], "frame")
        which = "It" if len(runs) == 1 else f"In each of {len(runs):,} runs, it"
        if max(rounds) > 1:
            which += f" went through {_amount(rounds, 'round')}, and in the last"
        yield f"{which} searched {searched}, {describe_learning(manifests)}."
    if earlier := sum(each.history.earlier_runs for each in study.counted):
        yield f"Before these came {counted(earlier, 'further run')}."


def describe_learning(manifests: Sequence[Manifest]) -> str:
    origins = [manifest.provenance for manifest in manifests]
    learnt = _amount([sum(o.accepted.values()) - o.held_out for o in origins], "annotation")
    held_out = [origin.held_out for origin in origins]
    more = f", with {span(held_out)} more held out to calibrate it" * any(held_out)
    return f"having learnt from {learnt}{more}"


def _decisions(study: Study) -> Iterator[str]:
    histories = [each.history for each in study.counted]
    verdicts = added(
        Counter({agent: done["verdicts"] for agent, done in history.work.items()})
        for history in histories
    )
    total, imported = verdicts.total(), sum(each.imported_verdicts for each in histories)
    if not total:
        yield "No region was reviewed."
        return
    decisions = f"{counted(total, 'decision')} on regions by {by_whom(verdicts)}"
    if imported == total:
        yield f"All annotations were imported. They rest on {decisions}."
    else:
        yield f"The annotations rest on {decisions}."
        if imported > sum(n for agent, n in verdicts.items() if agent.kind == AgentKind.IMPORTED):
            yield f"Of these, {imported:,} came from imported files or from another server."
        if inherited := sum(each.inherited_verdicts for each in histories):
            yield (
                "A decision held for the other sightings in the same track too, and was passed on "
                f"in this way {counted(inherited, 'time')}."
            )
        yield "Accepted regions were counted, and disputed or unsure ones were not."
    if triages := [each for history in histories for each in history.triages if each.finished_at]:
        items = counted(sum(triage.item_count for triage in triages), "item")
        yield f"For {items}, the answers of people or models were pooled in a triage."


def _reviewed_frames(study: Study) -> Iterator[str]:
    frames = sum(each.summary.frames.counted for each in study.counted)
    bases, of_all = added(each.reviews for each in study.counted), counted(frames, "counted frame")
    if not bases:
        if frames:
            yield f"Of the {of_all}, none was fully reviewed."
        return
    if len(bases) == 1 and bases.total() == frames > 1:
        yield f"All {of_all} were {_REVIEWS[next(iter(bases))]}."
    else:
        ways = [f"{n:,} {'was' if n == 1 else 'were'} {_REVIEWS[by]}" for by, n in bases.items()]
        yield f"Of the {of_all}, {joined(ways)}."
    if bases.total() < frames:
        yield "The others were treated as not reviewed, and never as empty."
    if bases[ReviewBasis.SEARCH]:
        yield (
            "A review of candidates held only for the labels that the detector had learnt, and "
            "could be ended before all candidates were answered."
        )
