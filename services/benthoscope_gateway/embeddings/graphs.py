"""The embedders' graphs, which the training service builds from pretrained weights."""

from benthoscope.models.embedders import Embedder
from benthoscope.rpc.status import calling
from benthoscope.v1.training_pb2 import ExportEmbedderRequest
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.fan_out import BATCH_DEADLINE_S


def ensure_graph(attempt: Attempt, embedder: Embedder) -> str:
    return export_graph(attempt.backends, embedder)


def export_graph(backends: Backends, embedder: Embedder) -> str:
    """Have the embedder's graph stored unless it is there already, and return its key prefix."""
    training, request = backends.training, ExportEmbedderRequest(embedder=embedder)
    with calling(training.name):
        return training.ready()[0].ExportEmbedder(request, timeout=BATCH_DEADLINE_S).embedder_key
