"""The optimisation loop, and the state that lets it resume."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import keras
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope_training.detectors.crops import Batch


@dataclass(frozen=True)
class Schedule:
    optimizer: keras.Optimizer
    head_steps: int = 0  # the first steps, which leave the backbone as it is


class Trainer:
    def __init__(
        self,
        model: keras.Model,
        loss: Callable[[keras.Model, Batch], tf.Tensor],
        schedule: Schedule,
    ) -> None:
        self._model, self._loss, self._head_steps = model, loss, schedule.head_steps
        self._optimizer = schedule.optimizer
        self._optimizer.build(model.trainable_variables)
        self._variables = [*model.trainable_variables, *self._optimizer.variables]
        self._compiled_step = tf.function(self._step, autograph=False)

    @property
    def steps_done(self) -> int:
        return int(self._optimizer.iterations.numpy())

    def step(self, batch: Batch) -> float:
        """Learn from one batch and return its loss."""
        return float(self._compiled_step(batch, self.steps_done < self._head_steps))

    def state(self) -> list[Floats]:
        return [variable.numpy() for variable in self._variables]

    def restore(self, state: Collection[Floats]) -> None:
        """The state of a release that trained other layers is of no use: the run starts anew."""
        if len(state) != len(self._variables):
            return
        for variable, value in zip(self._variables, state, strict=True):
            variable.assign(value)

    def _step(self, batch: Batch, heads_only: bool) -> tf.Tensor:
        frozen = self._model.trunk.backbone.variables if heads_only else []
        weights = [w for w in self._model.trainable_variables if id(w) not in map(id, frozen)]
        # Watching only these keeps gradients out of a frozen backbone.
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch([weight.value for weight in weights])
            loss = self._loss(self._model, batch)
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss
