"""The optimisation loop, and the state that lets it resume."""

from collections.abc import Iterable

import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats, Pixels
from benthoscope.images.resample import pad_to_multiple
from benthoscope.serving.lighting import POOL, flatten_lighting
from benthoscope_training.crops import Batch
from benthoscope_training.maskrcnn.losses import total_loss
from benthoscope_training.maskrcnn.network import MaskRCNN

_LEARNING_RATE = 6e-4
_WARM_UP_SHARE = 0.06
_TARGET_CONTRAST = 0.45


def contrast_gain(windows: Iterable[Pixels]) -> float:
    """The factor that brings the survey's typical contrast to the backbone's working range."""
    flattened = (flatten_lighting(pad_to_multiple(w, POOL)[None]).numpy() for w in windows)
    typical = np.median([np.abs(flat).mean() for flat in flattened])
    return _TARGET_CONTRAST / max(float(typical), 0.005)


class Trainer:
    def __init__(self, model: MaskRCNN, steps: int) -> None:
        self._model = model
        warm_up = max(1, round(steps * _WARM_UP_SHARE))
        schedule = keras.optimizers.schedules.CosineDecay(
            0.0,
            max(1, steps - warm_up),
            alpha=0.01,
            warmup_target=_LEARNING_RATE,
            warmup_steps=warm_up,
        )
        self._optimizer = keras.optimizers.Adam(schedule, beta_2=0.99, global_clipnorm=5.0)
        self._optimizer.build(model.trainable_variables)
        self._variables = [*model.trainable_variables, *self._optimizer.variables]
        self._compiled_step = tf.function(self._step, autograph=False)

    @property
    def steps_done(self) -> int:
        return int(self._optimizer.iterations.numpy())

    def step(self, batch: Batch) -> float:
        """Learn from one batch and return its loss."""
        return float(self._compiled_step(batch))

    def state(self) -> list[Floats]:
        return [variable.numpy() for variable in self._variables]

    def restore(self, state: Iterable[Floats]) -> None:
        for variable, value in zip(self._variables, state, strict=True):
            variable.assign(value)

    def _step(self, batch: Batch) -> tf.Tensor:
        weights = self._model.trainable_variables
        # Watching only these keeps gradients out of the frozen stages.
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch([weight.value for weight in weights])
            loss = total_loss(self._model, batch)
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss
