"""The service credential that every call carries, and TLS."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import grpc

from benthoscope.errors import InvalidInputError
from benthoscope.settings import Settings

HEADER = "authorization"


@dataclass(frozen=True)
class Security:
    token: str = field(repr=False)
    # Holds tls.crt, tls.key and ca.crt, as a Kubernetes TLS secret does.
    tls_dir: Path | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if settings.service_token is None:
            raise InvalidInputError(
                "Set BENTHOSCOPE_SERVICE_TOKEN to one secret of 16 characters or more, the same "
                "for every service"
            )
        return cls(settings.service_token.get_secret_value(), settings.grpc_tls_dir)

    def without_tls(self) -> Self:
        """Return the credential alone, for a model server, which is on the same machine."""
        return replace(self, tls_dir=None)

    @property
    def header(self) -> tuple[str, str]:
        return HEADER, f"Bearer {self.token}"

    def admits(self, given: str | bytes) -> bool:
        return secrets.compare_digest(str(given).encode(), self.header[1].encode())

    def for_client(self) -> grpc.ChannelCredentials | None:
        if self.tls_dir is None:
            return None
        return grpc.ssl_channel_credentials((self.tls_dir / "ca.crt").read_bytes())

    def for_server(self) -> grpc.ServerCredentials | None:
        if self.tls_dir is None:
            return None
        key, chain = ((self.tls_dir / name).read_bytes() for name in ("tls.key", "tls.crt"))
        return grpc.ssl_server_credentials([(key, chain)])
