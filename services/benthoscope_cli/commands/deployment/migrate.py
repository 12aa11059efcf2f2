"""The command `benthoscope migrate`."""

from benthoscope.settings import read_settings
from benthoscope_cli.progress import say


def migrate() -> None:
    """Bring the database up to this release, and make the bucket. Safe to repeat."""
    from benthoscope_gateway.server import prepare

    prepare(read_settings())
    say("The database and the object store are ready")
