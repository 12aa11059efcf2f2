"""One loaded SavedModel."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError


def latest_version(base_path: Path) -> int:
    versions = [int(path.name) for path in base_path.glob("*") if path.name.isdecimal()]
    if not versions:
        raise NotFoundError(f"No versions of the model are under {base_path}")
    return max(versions)


class Servable:
    """Runs in a session, as TensorFlow Serving does, so that what works here works there."""

    def __init__(self, base_path: Path) -> None:
        self.base_path = base_path
        self.version = latest_version(base_path)
        config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
        config.gpu_options.allow_growth = True
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        folder = str(base_path / str(self.version))
        meta_graph = tf.compat.v1.saved_model.load(self._session, [tf.saved_model.SERVING], folder)
        self._signatures = meta_graph.signature_def

    def run(
        self, signature_name: str, inputs: Mapping[str, tf.Tensor], wanted: Sequence[str]
    ) -> dict[str, Floats]:
        if signature_name not in self._signatures:
            raise ConflictError(f'Serving signature key "{signature_name}" not found')
        signature = self._signatures[signature_name]
        if set(inputs) != set(signature.inputs) or not set(wanted) <= set(signature.outputs):
            raise InvalidInputError(
                f"The model takes {sorted(signature.inputs)}, gives {sorted(signature.outputs)}"
            )
        for name, tensor in inputs.items():
            if tensor.dtype != signature.inputs[name].dtype:
                raise InvalidInputError(f"The input {name} has the wrong type")
        try:
            outputs: dict[str, Floats] = self._session.run(
                {name: signature.outputs[name].name for name in wanted or signature.outputs},
                {
                    signature.inputs[name].name: tf.make_ndarray(value)
                    for name, value in inputs.items()
                },
            )
        except (ValueError, tf.errors.InvalidArgumentError) as error:
            raise InvalidInputError(str(error)[:1000]) from error
        return outputs
