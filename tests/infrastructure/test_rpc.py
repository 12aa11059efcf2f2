"""Credentials, TLS, replicas and turns, over real gRPC."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from benthoscope.errors import BenthoscopeError, GaveWayError, UnavailableError
from benthoscope.rpc.channels import open_channel
from benthoscope.rpc.replicas import Replicas
from benthoscope.rpc.security import Security
from benthoscope.rpc.servers import Endpoint, start_server
from benthoscope.rpc.status import answering, calling
from benthoscope.rpc.turns import Turns
from benthoscope.v1 import detection_pb2_grpc as stubs
from benthoscope.v1.detection_pb2 import DetectRequest, DetectResponse
from support.deployment.certificates import write_certificate
from support.processes import eventually, free_port

NAME, SECURITY = "benthoscope.v1.DetectionService", Security("a-service-token")


class Replica(stubs.DetectionServiceServicer):
    """Gives its port for each image. With `paced`, each waits for an entry in `go`."""

    def __init__(self):
        self.port, self.turns, self.go = free_port(), Turns("tests", 0), queue.Queue()
        self.address, self.is_ready = f"127.0.0.1:{self.port}", True

    def Detect(self, request, context):
        with answering(context, "Detect"), self.turns.take(context):
            for _ in request.images:
                if request.model_key == "paced":
                    self.go.get(timeout=30)
                yield DetectResponse(result={"image_id": self.port})
                self.turns.give_way_if_due()


@pytest.fixture
def start():
    with ExitStack() as cleanup:

        def started(security=SECURITY):
            replica = Replica()
            endpoint = Endpoint(
                NAME, replica, stubs.add_DetectionServiceServicer_to_server, replica.turns
            )
            server = start_server(replica.address, [endpoint], security, lambda: replica.is_ready)
            cleanup.callback(server.stop, None)
            return replica

        yield started


def ready(addresses, security=SECURITY):
    return Replicas("service", addresses, stubs.DetectionServiceStub, security).ready()


def ports(stub, images=1, key=""):
    with calling("service"):
        request = DetectRequest(images=[{}] * images, model_key=key)
        return [reply.result.image_id for reply in stub.Detect(request, timeout=30)]


def test_only_a_health_check_works_without_the_credential(start):
    replica = start()
    with pytest.raises(BenthoscopeError, match="another BENTHOSCOPE_SERVICE_TOKEN"):
        ports(*ready(replica.address, Security("another-token")))
    with grpc.insecure_channel(replica.address) as bare:
        for ask in (
            lambda: list(stubs.DetectionServiceStub(bare).Detect(DetectRequest())),
            ProtoReflectionDescriptorDatabase(bare).get_services,
        ):
            with pytest.raises(grpc.RpcError) as refusal:
                ask()
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
    assert (
        NAME
        in ProtoReflectionDescriptorDatabase(open_channel(replica.address, SECURITY)).get_services()
    )


def test_tls_checks_the_name_and_the_authority(start, tmp_path):
    ours, theirs = (
        Security(SECURITY.token, write_certificate(tmp_path / name, "localhost")) for name in "ab"
    )
    replica = start(ours)
    named = f"localhost:{replica.port}"
    assert ports(*ready(named, ours)) == [replica.port]
    for address, security in ((named, theirs), (named, SECURITY), (replica.address, ours)):
        with pytest.raises(UnavailableError):
            ready(address, security)


def test_work_goes_to_ready_replicas_and_to_idle_ones_first(start):
    busy, idle, unready = start(), start(), start()
    unready.is_ready = False
    addresses = ",".join([busy.address, idle.address, unready.address, f"127.0.0.1:{free_port()}"])
    with ThreadPoolExecutor() as threads:
        threads.submit(ports, *ready(busy.address), key="paced")
        eventually(lambda: busy.turns.calls)
        orders = [ready(addresses) for _ in range(8)]
        busy.go.put(True)
    assert [[ports(stub)[0] for stub in order] for order in orders] == [[idle.port, busy.port]] * 8


@pytest.mark.parametrize("cause", ["another call", "stopping"])
def test_a_long_call_gives_way(start, cause):
    replica = start()
    (stub,) = ready(replica.address)
    with ThreadPoolExecutor() as threads:
        long = threads.submit(ports, stub, 100, "paced")
        eventually(lambda: replica.turns.calls)
        short = threads.submit(ports, stub)
        eventually(lambda: replica.turns.calls == 2)
        if cause == "stopping":
            replica.turns.close()
        replica.go.put(True)
        assert isinstance(long.exception(), GaveWayError)
        if cause == "stopping":
            assert isinstance(short.exception(), GaveWayError)
        else:
            assert short.result() == [replica.port]
