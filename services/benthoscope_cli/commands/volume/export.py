"""The command `benthoscope volume export`."""

import tempfile

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def export(
    volume: o.Volume,
    to: o.To,
    out: o.FormatOut,
    base_url: o.BaseUrl = None,
    level: o.Level = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the accepted annotations."""
    outputs.prepare_format(out, to)
    with tempfile.TemporaryFile() as written, connect(server, data) as client:
        notes = client.export_to(written, find_volume(client, volume).id, to, base_url, level)
        outputs.write_format(out, to, written)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
