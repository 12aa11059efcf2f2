"""SavedModels as one frozen graph: no variables, no functions, and only ops that compute."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.types.core import ConcreteFunction

from benthoscope.errors import InvalidInputError

# Long-standing ops that older releases of TensorFlow Serving have too. None reads or writes a
# file, so a model from elsewhere can only compute.
ALLOWED_OPS = frozenset(
    """
    Abs AddV2 ArgMax AvgPool BatchMatMulV2 BiasAdd Cast ConcatV2 Const Conv2D Cos CropAndResize
    DepthToSpace DepthwiseConv2dNative Einsum Equal Erfc Exp ExpandDims ExtractImagePatches Fill
    Floor FloorDiv GatherV2 Identity InvertPermutation Log MatMul Max MaxPool Maximum Mean Minimum
    MirrorPad Mul Neg NoOp NonMaxSuppressionV3 OnesLike Pack Pad Placeholder Prod Range RealDiv
    Relu Relu6 Reshape ResizeBilinear ResizeNearestNeighbor Rsqrt Shape Sigmoid Sin Size Softmax
    Softplus Sqrt Square SquaredDifference Squeeze StopGradient StridedSlice Sub Sum Tile TopKV2
    Transpose Where ZerosLike
    """.split()  # noqa: SIM905
)

Function = Callable[..., Mapping[str, tf.Tensor]]


class _Signature(NamedTuple):
    frozen: ConcreteFunction
    inputs: Sequence[tf.TensorSpec]
    outputs: Collection[str]


def export(function: Function, inputs: Sequence[tf.TensorSpec]) -> bytes:
    """Return the bytes of a saved_model.pb whose default signature runs `function`."""
    traced = _traced(function, inputs)
    default = _Signature(
        convert_variables_to_constants_v2(traced), inputs, traced.structured_outputs
    )
    return _saved({tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY: default})


def export_signatures(functions: Mapping[str, tuple[Function, Sequence[tf.TensorSpec]]]) -> bytes:
    """Return a saved_model.pb with a signature for each function. Their weights are constants."""
    signatures = {}
    for key, (function, inputs) in functions.items():
        traced = _traced(function, inputs)
        signatures[key] = _Signature(traced, inputs, traced.structured_outputs)
    return _saved(signatures)


def _traced(function: Function, inputs: Sequence[tf.TensorSpec]) -> ConcreteFunction:
    return tf.function(function, input_signature=inputs, autograph=False).get_concrete_function()


def _saved(signatures: Mapping[str, _Signature]) -> bytes:
    saved = SavedModel(saved_model_schema_version=1)
    graph = saved.meta_graphs.add()
    graph.meta_info_def.tags.append(tf.saved_model.SERVING)
    for key, (frozen, inputs, outputs) in signatures.items():
        # The nodes of several functions would have the same names.
        prefix = f"{key}/" if len(signatures) > 1 else ""
        graph.graph_def.MergeFrom(_prefixed(frozen.graph.as_graph_def(), prefix))
        signature = graph.signature_def[key]
        signature.method_name = tf.saved_model.PREDICT_METHOD_NAME
        for described, names, tensors in (
            (signature.inputs, [spec.name for spec in inputs], frozen.inputs),
            (signature.outputs, sorted(outputs), frozen.outputs),
        ):
            for name, tensor in zip(names, tensors, strict=True):
                described[name].name = prefix + tensor.name
                described[name].dtype = tensor.dtype.as_datatype_enum
                described[name].tensor_shape.CopyFrom(tensor.shape.as_proto())
    graph.graph_def.ClearField("debug_info")  # holds paths of the training machine
    data: bytes = saved.SerializeToString()
    check_ops(data)
    return data


def _prefixed(graph: GraphDef, prefix: str) -> GraphDef:
    for node in graph.node:
        node.name = prefix + node.name
        node.input[:] = [
            f"^{prefix}{name[1:]}" if name.startswith("^") else prefix + name for name in node.input
        ]
    return graph


def check_ops(data: bytes) -> None:
    """Refuse a SavedModel that uses any op outside `ALLOWED_OPS`."""
    try:
        graphs = [meta.graph_def for meta in SavedModel.FromString(data).meta_graphs]
    except DecodeError as error:
        raise InvalidInputError("The model's graph is damaged") from error
    used = {node.op for graph in graphs for node in graph.node}
    # A function could take the name of an allowed op.
    used |= {f"function {f.signature.name}" for graph in graphs for f in graph.library.function}
    if refused := sorted(used - ALLOWED_OPS):
        raise InvalidInputError(
            f"The model uses ops that are not allowed: {', '.join(refused[:10])}"
        )
