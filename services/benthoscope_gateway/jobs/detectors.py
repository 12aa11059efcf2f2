"""How a job trains its next detector, and how deep it searches with it."""

import math
from typing import NamedTuple, TypeGuard

from benthoscope.api.jobs import JobSettings
from benthoscope.models.detector_folder import Manifest
from benthoscope.models.detectors import Detector
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.jobs.methods import Method, method_of, method_of_detector

# A round that starts from the weights of the one before needs only this share of the steps.
_WARM_START_SHARE = 2 / 3


class Architecture(NamedTuple):
    """Detectors of one architecture can exchange their weights, and run equally fast."""

    method: type[Method]
    detector: Detector
    backbone: str


def architecture_of(model: t.Model) -> Architecture:
    manifest = Manifest.model_validate(model.manifest)
    method = method_of_detector(manifest)
    return Architecture(type(method), manifest.detector, manifest.provenance.pretrained_weights)


def architecture_for(settings: JobSettings) -> Architecture:
    return Architecture(type(method_of(settings)), settings.detector, settings.backbone)


def can_warm_start(earlier: t.Model | None, settings: JobSettings) -> TypeGuard[t.Model]:
    """Return whether training can start from that model. An uploaded one lacks the weights."""
    if earlier is None or earlier.job_id is None or not method_of(settings).warm_starts:
        return False
    return architecture_of(earlier) == architecture_for(settings)


def training_steps(settings: JobSettings, earlier: t.Model | None) -> int:
    if can_warm_start(earlier, settings):
        return math.ceil(settings.training_steps * _WARM_START_SHARE)
    return settings.training_steps


def lowest_score(job: t.Job, model: t.Model) -> float | None:
    """Return the lowest score of the job's candidates, or None for the model's own threshold."""
    settings = settings_of(job)
    if settings.min_score is None and model.job_id == job.id:
        return method_of(settings).lowest_score(Manifest.model_validate(model.manifest).min_score)
    return settings.min_score
