"""The command `benthoscope leaderboard mistakes`."""

from benthoscope.api.leaderboard import MistakeKind
from benthoscope_cli import options as o
from benthoscope_cli.commands.leaderboard.boards import Entry, TestSet
from benthoscope_cli.gateways import connect, find_test_set
from benthoscope_cli.outputs import print_row


def mistakes(
    test_set: TestSet,
    entry: Entry,
    level: o.Level = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Print the animals that an entry has missed or misnamed, and its false finds."""
    with connect(server, data) as client:
        test_set_id = find_test_set(client, test_set).id
        found = [
            m for k in MistakeKind for m in client.mistakes(test_set_id, entry, k, None, level)
        ]
    print_row("kind", "filename", "x", "y", "true_label", "said_label", "score", "remark")
    for each in found:
        place = each.filename, round(each.square.x), round(each.square.y)
        score = "" if each.score is None else f"{each.score:.3g}"
        labels = each.true_label or "", each.said_label or ""
        print_row(each.kind, *place, *labels, score, "second find" if each.taken_by else "")
