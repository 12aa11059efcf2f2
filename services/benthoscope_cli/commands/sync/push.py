"""The command `benthoscope push`."""

from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.exchange import Plan, Push, Remote, RemoteLabel, System
from benthoscope.errors import InvalidInputError
from benthoscope.labels.lineages import SEPARATOR, folded
from benthoscope_cli import options as o
from benthoscope_cli.commands.cover.surveys import find_survey
from benthoscope_cli.commands.sync.connections import (
    PUBLIC_URLS,
    SetIdOption,
    SystemArgument,
    UrlOption,
    signed_in,
    typed_hosts,
)
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace


def push(
    system: SystemArgument,
    volume: o.Volume,
    to: Annotated[
        int | None, typer.Option(help="Its id over there. Default: the one it was pulled from.")
    ] = None,
    url: UrlOption = None,
    set_id: SetIdOption = None,
    mappings: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="OURS=THEIRS", help="By name or id. OURS= leaves it out."),
    ] = None,
    everything: Annotated[bool, typer.Option(help="Also what no person accepted here.")] = False,
    survey: Annotated[
        str | None, typer.Option(help="SQUIDLE+: add this cover survey's points to the set.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Send accepted annotations, after showing what that will do. It is safe to repeat."""
    with connect(server, data, hosts=typed_hosts(url)) as client:
        own = find_volume(client, volume)
        remote = _destination(own.remote, system, url, to, set_id)
        survey_id = find_survey(client, volume, survey).id if survey else None
        request = Push(connection=signed_in(remote), everything=everything, survey_id=survey_id)
        plan = _mapped(client, own.id, request, mappings or [], ask=not (yes or dry_run))
        _show(plan, remote)
        if dry_run:
            return
        # With nothing to send, a push still records which annotation is which.
        is_due = plan.new or plan.relabelled or plan.moved
        is_due = is_due or plan.new_points or plan.labelled_points
        if is_due and not (yes or typer.confirm("Send them?", err=True)):
            raise typer.Abort
        Workspace(client, own.id).wait(client.push(own.id, request))


def _destination(
    earlier: Remote | None, system: System, url: str | None, to: int | None, set_id: int | None
) -> Remote:
    # An archive may name any server, so a token goes only where the user says.
    address = (url or PUBLIC_URLS[system]).rstrip("/")
    if earlier and (earlier.system, earlier.url) == (system, address) and to in (None, earlier.id):
        return earlier.model_copy(update={"annotation_set_id": set_id or earlier.annotation_set_id})
    if to is None:
        came = f" The volume came from {earlier.url}" if earlier else ""
        raise InvalidInputError(f"Give --url, or --to with the id on {address}.{came}")
    return Remote(system=system, url=address, id=to, annotation_set_id=set_id)


def _mapped(client: Client, volume_id: int, request: Push, mappings: list[str], ask: bool) -> Plan:
    """Map our labels to the server's in the request, and return the resulting plan."""
    plan = client.plan_push(volume_id, request)
    for mapping in mappings:
        ours, equals, theirs = mapping.rpartition("=")
        if not equals:
            raise InvalidInputError("--map takes OURS=THEIRS")
        request.labels[ours.strip()] = _label_id(theirs, plan.remote_labels)
    given = set(map(folded, request.labels))
    for name in [name for name in plan.unmapped if ask and folded(name) not in given]:
        question = (
            f"Their name or id for {name or 'annotations without a label'} (none leaves it out)"
        )
        while name not in request.labels:
            try:
                answer = typer.prompt(question, default="", show_default=False, err=True)
                request.labels[name] = _label_id(answer, plan.remote_labels)
            except InvalidInputError as error:
                say(str(error))
    return client.plan_push(volume_id, request) if request.labels else plan


def _label_id(text: str, labels: list[RemoteLabel]) -> int | None:
    if not (wanted := folded(text)):
        return None
    fits = [label for label in labels if wanted in (str(label.id), folded(label.path))]
    fits = fits or [each for each in labels if folded(each.path).endswith(SEPARATOR + wanted)]
    if len(fits) == 1:
        return fits[0].id
    near = fits or [label for label in labels if wanted in folded(label.path)]
    listed = "; ".join(f"{label.id} {label.path}" for label in near[:10])
    raise InvalidInputError(f"{text} is not exactly one of their labels. {listed}".strip())


def _show(plan: Plan, remote: Remote) -> None:
    say(f"To {plan.target} on {remote.url}:")
    for label in plan.labels:
        if label.remote:
            target = label.remote.path
        elif label.left_out:
            target = "left out"
        else:
            target = "NOT MAPPED: use --map"
        say(f"  {label.count} {label.name or '(no label)'} -> {target}")
    for note in plan.notes:
        say(f"  {note}")
    moved = f", {plan.moved} to be moved" if plan.moved else ""
    changes = f"{plan.new} new, {plan.relabelled} gain a label{moved}"
    say(f"  {changes}, {plan.already_there} there already")
    if plan.new_points or plan.labelled_points:
        say(f"  Sample points: {plan.new_points} new, {plan.labelled_points} gain a label")
