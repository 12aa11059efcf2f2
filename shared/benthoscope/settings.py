"""One set of settings for every service, read from BENTHOSCOPE_* environment variables."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from benthoscope.errors import InvalidInputError

ENV_PREFIX = "BENTHOSCOPE_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("benthoscope"))
    weights_dir: Path | None = None

    host: str = "127.0.0.1"
    port: int = Field(8642, ge=0, le=65535)
    token: SecretStr | None = Field(None, min_length=16)
    allowed_roots: list[Path] = []
    allowed_hosts: list[str] = []
    remote_timeout_s: float = Field(120, gt=0)
    database_url: SecretStr | None = None
    executor_id: str = "gateway"

    s3_endpoint: str | None = None
    s3_bucket: str = "benthoscope"
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_secure: bool = True

    novelty_address: str = "127.0.0.1:50051"
    training_address: str = "127.0.0.1:50052"
    detection_address: str = "127.0.0.1:50053"
    serving_address: str = "127.0.0.1:8500"
    serving_dir: Path | None = None


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"{ENV_PREFIX}{problem['loc'][0]}".upper()
        raise InvalidInputError(f"{name}: {problem['msg']}") from error
    except SettingsError as error:
        raise InvalidInputError(f"A setting that holds a list must be JSON: {error}") from error
