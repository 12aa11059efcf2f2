import secrets

from benthoscope.settings import Settings


def server_token(settings: Settings) -> str:
    """The token from the settings, or else one that is made once and kept in the data folder."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.token:
        return settings.token.get_secret_value()
    path = settings.data_dir / "token"
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_hex(24))
    return path.read_text().strip()
