"""Trains one detector, from the stored training set to the finished model folder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats, Pixels, from_npz, to_npz
from benthoscope.errors import BenthoscopeError, GaveWayError
from benthoscope.models.detector_folder import (
    GRAPH,
    MANIFEST,
    FirstLook,
    Manifest,
    Provenance,
    found_shapes,
)
from benthoscope.parallel import overlapped
from benthoscope.rpc.turns import Turns
from benthoscope.serving.saved_model import export
from benthoscope.storage import ObjectStore
from benthoscope.v1.training_pb2 import TrainingSet, TrainRequest, TrainResponse
from benthoscope_training.detectors import samples, warm_start
from benthoscope_training.detectors.calibration import search_scale
from benthoscope_training.detectors.calibration.first_look import safe_first_look
from benthoscope_training.detectors.calibration.threshold import (
    LOWEST_SCORE,
    Detect,
    calibrate,
)
from benthoscope_training.detectors.crops import CropSampler
from benthoscope_training.detectors.dataset import Dataset
from benthoscope_training.detectors.network import DETECTOR_INPUTS, Network
from benthoscope_training.detectors.registry import recipe_of
from benthoscope_training.detectors.trainer import Trainer
from benthoscope_training.origin import origin_of

_REPORT_EVERY, _CHECKPOINT_EVERY = 10, 50
_BATCHES_TO_ADAPT = 4


class _Search(NamedTuple):
    scales: Sequence[float]
    min_score: float
    first_look: FirstLook | None


def _as_callable(network: Network) -> Detect:
    compiled = tf.function(network.call, input_signature=DETECTOR_INPUTS, autograph=False)

    def detect(pixels: Pixels) -> Mapping[str, Floats]:
        outputs = compiled(pixels[None], LOWEST_SCORE)
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    return detect


class DetectorTraining:
    """One run. If it is interrupted, a run of the same request resumes from the last checkpoint."""

    def __init__(
        self, request: TrainRequest, store: ObjectStore, turns: Turns, scratch: IO[bytes]
    ) -> None:
        self._request, self._store, self._turns = request, store, turns
        self._recipe = recipe_of(request)
        self._training_set = TrainingSet.FromString(store.get(request.training_set_key))
        self._labels = list(self._training_set.labels)
        self._earlier = self._earlier_weights()
        trained_images = self._earlier.images if self._earlier else []
        self._dataset = Dataset(self._training_set, store, self._recipe, scratch, trained_images)

    def run(self, weights_dir: Path | None) -> Iterator[TrainResponse]:
        """Train and store the detector, and yield the progress."""
        request, recipe, dataset = self._request, self._recipe, self._dataset
        keras.utils.clear_session()
        pretrained = recipe.pretrained(request.backbone, weights_dir)
        for _ in dataset.prepare(request.seed):
            yield TrainResponse()

        keras.utils.set_random_seed(request.seed)
        if self._earlier:
            contrast_gain = self._earlier.contrast_gain
        else:
            contrast_gain = recipe.contrast_gain(dataset.contrast_gain)
        network = recipe.network(pretrained, len(self._labels), contrast_gain)
        if dataset.outlined:
            network.prepare_for_outlines()
        crops = CropSampler(dataset.windows, dataset.pixels, recipe.crops, request.seed)
        network.adapt(np.concatenate([crops.batch(n).images for n in range(_BATCHES_TO_ADAPT)]))
        network.create_weights()
        detect, before = _as_callable(network), None
        if self._earlier:
            warm_start.load_into(network, self._labels, self._earlier)
            before = self._held_out_precision(detect)
        yield from self._optimise(network, crops)
        after = None if before is None else self._held_out_precision(detect)
        gain = None if before is None or after is None else round(after - before, 3)

        if recipe.min_score is not None:
            search = _Search(dataset.scales, recipe.min_score, None)
        else:
            search = self._calibrate(network, detect)
            weights = warm_start.pack(network, self._labels, dataset.trained_images, contrast_gain)
            self._save(recipe.weights_file, weights)
        self._save(GRAPH, export(network.call, DETECTOR_INPUTS))
        # The manifest comes last, because it marks the folder as complete.
        self._save(MANIFEST, self._manifest(search, gain).model_dump_json(indent=2).encode())

    def _earlier_weights(self) -> warm_start.TrainedWeights | None:
        """Return the weights to start from. An uploaded model comes without them."""
        model_key = self._request.start_model_key
        key = f"{model_key}/{self._recipe.weights_file}"
        if not model_key or not self._store.exists(key):
            return None
        return warm_start.unpack(self._store.get(key))

    def _optimise(self, network: Network, crops: CropSampler) -> Iterator[TrainResponse]:
        request, recipe = self._request, self._recipe
        trainer = Trainer(network, recipe.loss, recipe.schedule(network, request.steps))
        if self._store.exists(request.checkpoint_key):
            trainer.restore(from_npz(self._store.get(request.checkpoint_key)).values())
        losses = []
        steps = range(trainer.steps_done + 1, request.steps + 1)
        for step, batch in zip(steps, overlapped(crops.batch, steps), strict=True):
            losses.append(trainer.step(batch))
            if not np.isfinite(losses[-1]):
                raise BenthoscopeError(f"Training diverged at step {step}. Try another seed")
            is_last, is_reported = step == request.steps, step % _REPORT_EVERY == 0
            gives_way = is_reported and not is_last and self._turns.is_over()
            if step % _CHECKPOINT_EVERY == 0 or gives_way:
                self._store.put(request.checkpoint_key, to_npz(*trainer.state()))
            if is_reported or is_last:
                yield TrainResponse(steps_done=step, loss=float(np.mean(losses)))
                losses.clear()
            if gives_way:
                raise GaveWayError

    def _held_out_precision(self, detect: Detect) -> float | None:
        some = self._dataset.some_held_out(search_scale.MOST_WINDOWS)
        return search_scale.average_precision(some, detect)

    def _calibrate(self, network: Network, detect: Detect) -> _Search:
        """Decide on the held-out images how the network searches, and correct its sizes."""
        dataset, recipe = self._dataset, self._recipe
        some = dataset.some_held_out(search_scale.MOST_WINDOWS)
        factor = search_scale.safe_shrinking(some, detect, recipe.shrinkings)
        first = round(dataset.scales[0] * factor, 6)
        scales = samples.scales_from(first, dataset.radii, recipe.crops.max_radius_px)
        shrunk = search_scale.shrunk(detect, factor)
        shapes = found_shapes(len(self._labels), dataset.is_boxed, dataset.outlined)
        calibration = calibrate(dataset.held_out(), shrunk, shapes, dataset.has_rejects)
        network.size_factor = calibration.size_factor
        first_look = safe_first_look(some, shrunk) if recipe.shrinkings else None
        return _Search(scales, calibration.min_score, first_look)

    def _manifest(self, search: _Search, gain: float | None) -> Manifest:
        request, dataset = self._request, self._dataset
        origin = origin_of(self._training_set, request.backbone, len(dataset.marks), request.seed)
        classes = (index for marks in dataset.marks for index in marks.classes)
        return Manifest(
            detector=request.detector,
            paper=self._recipe.follows_paper,
            boxes=dataset.is_boxed,
            labels=self._labels,
            outlined=dataset.outlined,
            scales=list(search.scales),
            height_m=self._training_set.height_m or None,
            max_radius_px=self._recipe.crops.max_radius_px,
            min_score=search.min_score,
            first_look=search.first_look,
            provenance=Provenance(
                **dict(origin),
                accepted=Counter(self._labels[index] for index in classes),
                hard_negatives=sum(len(marks.rejected) for marks in dataset.marks),
                held_out=dataset.held_out_accepts,
                warm_started=self._earlier is not None,
                steps=request.steps,
                gain=gain,
            ),
        )

    def _save(self, name: str, data: bytes) -> None:
        self._store.put(f"{self._request.model_key}/{name}", data)
