"""The three methods of TensorFlow Serving's API that the other services call."""

import threading
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_management_pb2,
    model_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)
from tensorflow_serving.config import model_server_config_pb2

from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.rpc.servers import Endpoint
from benthoscope.rpc.status import answering
from benthoscope_modelserver.servable import Servable

_State = get_model_status_pb2.ModelVersionStatus


class ModelServer(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self) -> None:
        self._servables: dict[str, Servable] = {}
        self._reloading = threading.Lock()

    def Predict(
        self, request: predict_pb2.PredictRequest, context: grpc.ServicerContext
    ) -> predict_pb2.PredictResponse:
        with answering(context, "Predict"):
            servable = self._find(request.model_spec)
            signature = request.model_spec.signature_name or "serving_default"
            reply = predict_pb2.PredictResponse()
            reply.model_spec.name = request.model_spec.name
            reply.model_spec.signature_name = signature
            reply.model_spec.version.value = servable.version
            for name, value in servable.run(
                signature, request.inputs, request.output_filter
            ).items():
                reply.outputs[name].CopyFrom(tf.make_tensor_proto(value))
            return reply

    def GetModelStatus(
        self, request: get_model_status_pb2.GetModelStatusRequest, context: grpc.ServicerContext
    ) -> get_model_status_pb2.GetModelStatusResponse:
        with answering(context, "GetModelStatus"):
            status = _State(version=self._find(request.model_spec).version, state=_State.AVAILABLE)
            return get_model_status_pb2.GetModelStatusResponse(model_version_status=[status])

    def HandleReloadConfigRequest(
        self, request: model_management_pb2.ReloadConfigRequest, context: grpc.ServicerContext
    ) -> model_management_pb2.ReloadConfigResponse:
        """Replace the list of models. A call that is running keeps its model until it ends."""
        with answering(context, "HandleReloadConfigRequest"), self._reloading:
            if not request.config.HasField("model_config_list"):
                raise InvalidInputError("The config needs a model_config_list")
            configs = request.config.model_config_list.config
            if len({config.name for config in configs}) != len(configs):
                raise InvalidInputError("A model name may appear once")
            self._servables = {config.name: self._load(config) for config in configs}
            return model_management_pb2.ReloadConfigResponse()

    def _load(self, config: model_server_config_pb2.ModelConfig) -> Servable:
        if config.model_platform != "tensorflow":
            raise InvalidInputError(f'The model {config.name} needs model_platform "tensorflow"')
        loaded = self._servables.get(config.name)
        if loaded and loaded.base_path == Path(config.base_path):
            return loaded
        try:
            return Servable(Path(config.base_path))
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            raise InvalidInputError(str(error)[:1000]) from error

    def _find(self, spec: model_pb2.ModelSpec) -> Servable:
        servable = self._servables.get(spec.name)
        if servable is None or (
            spec.HasField("version") and spec.version.value != servable.version
        ):
            raise NotFoundError(f"Servable not found for request: {spec.name}")
        return servable


def endpoints() -> list[Endpoint]:
    server = ModelServer()
    return [
        Endpoint(
            "tensorflow.serving.PredictionService",
            server,
            prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server,
        ),
        Endpoint(
            "tensorflow.serving.ModelService",
            server,
            model_service_pb2_grpc.add_ModelServiceServicer_to_server,
        ),
    ]
