"""How a job trains its next detector, and how deep it searches with it."""

import math
from typing import NamedTuple, TypeGuard

from benthoscope.api.jobs import JobSettings
from benthoscope.models.detector_folder import FirstLook, Manifest
from benthoscope.models.detectors import Detector
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.jobs.methods import Method, method_of, method_of_detector

# A round that starts from the weights of the one before needs only this share of the steps.
_WARM_START_SHARE = 2 / 3
# A round of a continuous review takes this share of the steps, and more with each sample. Few
# samples are soon learnt, and she is still working through poorer regions meanwhile.
_LEAST_SHARE, _SHARE_A_SAMPLE, _LARGEST_SHARE = 0.2, 1 / 2000, 0.5
# A continuous review searches down to this share of the threshold, since it estimates from the
# weak candidates how many animals are left.
_CONTINUOUS_DEPTH = 0.15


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


def continuous_steps(settings: JobSettings, samples: int) -> int:
    share = min(_LEAST_SHARE + samples * _SHARE_A_SAMPLE, _LARGEST_SHARE)
    return math.ceil(settings.training_steps * share)


def deepest_score(manifest: Manifest) -> float:
    """Return the lowest score that is worth searching for. A first look still saves its time."""
    return manifest.min_score * (FirstLook.DEPTH if manifest.first_look else _CONTINUOUS_DEPTH)


def lowest_score(job: t.Job, model: t.Model) -> float | None:
    """Return the lowest score of the job's candidates, or None for the model's own threshold."""
    settings, manifest = settings_of(job), Manifest.model_validate(model.manifest)
    if settings.min_score is None and settings.continuous:
        return deepest_score(manifest)
    if settings.min_score is None and model.job_id == job.id:
        return method_of(settings).lowest_score(manifest.min_score)
    return settings.min_score
