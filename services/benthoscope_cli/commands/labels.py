"""The commands `benthoscope labels ...`, for the label tree in the data folder or on a server."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import Label, NewLabel
from benthoscope.api.labels import KindsChange, LabelChange
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.formats.files import bytes_of
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import LabelKind
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect
from benthoscope_cli.losses import Yes, confirming_loss
from benthoscope_cli.progress import say

app = typer.Typer(help="List, import, export and edit the label tree.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="LABEL", help="Its name, or a synonym.")]


@app.command("list")
def list_labels(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each label's id, name, parent, rank or grouping, AphiaID, groups, synonyms and kind."""
    with connect(server, data) as client:
        labels = {label.id: label for label in client.labels()}
    for label in labels.values():
        outputs.print_row(
            label.id,
            label.name,
            labels[label.parent_id].name if label.parent_id else "",
            label.rank or label.grouping or "",
            label.aphia_id or "",
            "; ".join(labels[group].name for group in label.group_ids),
            "; ".join(synonym.name for synonym in label.synonyms),
            label.kind or "",
        )


@app.command("import")
def import_tree(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A label table, or BIIGLE's tree.")],
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a tree. Labels that are here already gain what they lack, and lose nothing."""
    content = bytes_of(file)
    with connect(server, data) as client:
        imported = confirming_loss(partial(client.import_labels, content), yes)
    noun = "label" if imported.labels == 1 else "labels"
    for note in [*imported.notes, f"Imported {imported.labels:,} {noun}"]:
        say(note)


@app.command()
def export(out: o.CsvOut, data: o.Data = None, server: o.Gateway = None) -> None:
    """Write the tree as a label table."""
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as file:
        file.write(client.export_labels())


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    parent: Annotated[str | None, typer.Option(help="The label above it.")] = None,
    rank: Annotated[str | None, typer.Option(help="Such as genus.")] = None,
    grouping: Annotated[str | None, typer.Option(help="Make it a group, of this grouping.")] = None,
    kind: Annotated[
        LabelKind | None, typer.Option(case_sensitive=False, help="Default: that of its parent.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a label, and print its id."""
    with connect(server, data) as client:
        parent_id = _find([*client.labels()], parent).id if parent else None
        new = NewLabel(name=name, parent_id=parent_id, rank=rank, grouping=grouping, kind=kind)
        print(client.create_label(new).id)


@app.command()
def change(
    label: Name,
    name: Annotated[str | None, typer.Option(help="The old one becomes a synonym.")] = None,
    parent: Annotated[str | None, typer.Option(help='Move it there. "" is the top.')] = None,
    rank: Annotated[str | None, typer.Option(help='"" takes it away.')] = None,
    group: Annotated[list[str] | None, typer.Option(help='All its groups. "" is none.')] = None,
    kind: Annotated[
        str | None,
        typer.Option(help='organism, trace, substrate, artefact or tag. "" is as its parent.'),
    ] = None,
    colour: Annotated[str | None, typer.Option(help='Six hex digits. "" is automatic.')] = None,
    description: Annotated[str | None, typer.Option(help="How to recognise it.")] = None,
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Rename, move, rank, group or describe a label, or state its kind. No verdict is lost."""
    with connect(server, data) as client:
        labels = [*client.labels()]
        given: dict[str, object] = {"name": name} if name is not None else {}
        if parent is not None:
            given["parent_id"] = _find(labels, parent).id if parent else None
        if rank is not None:
            given["rank"] = rank or None
        if group:
            given["group_ids"] = [_find(labels, each).id for each in group if each]
        if kind is not None:
            given["kind"] = folded(kind) or None
        if colour is not None:
            given["colour"] = colour.removeprefix("#") or None
        if description is not None:
            given["description"] = description
        wanted = LabelChange.model_validate(given)
        confirming_loss(partial(client.change_label, _find(labels, label).id, wanted), yes)


@app.command("kind")
def state_kinds(
    kind: Annotated[LabelKind, typer.Argument(case_sensitive=False)],
    names: Annotated[list[str], typer.Argument(metavar="LABEL...", help="Names or synonyms.")],
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """State the kind of several labels. It holds for the labels below them too."""
    with connect(server, data) as client:
        labels = [*client.labels()]
        wanted = KindsChange(kind=kind, label_ids=[_find(labels, name).id for name in names])
        confirming_loss(partial(client.state_kinds, wanted), yes)


@app.command()
def merge(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A label, or a new synonym.")],
    into: Name,
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Make NAME a synonym of LABEL. Its annotations count as LABEL's from now on."""
    with connect(server, data) as client:
        labels = [*client.labels()]
        valid = confirming_loss(
            partial(client.add_synonym, _find(labels, into).id, name, True), yes
        )
    was_label = any(folded(label.name) == folded(name) for label in labels)
    say(f"{name} is {'merged into' if was_label else 'a synonym of'} {valid.name}")


@app.command()
def separate(
    synonym: Annotated[str, typer.Argument(metavar="SYNONYM")],
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Undo a merge: the synonym is a label again, with the annotations that it had."""
    with connect(server, data) as client:
        synonyms = {folded(s.name): s for s in _find([*client.labels()], synonym).synonyms}
        if folded(synonym) not in synonyms:
            raise InvalidInputError(f"{synonym} is a label of its own already")
        confirming_loss(partial(client.separate, synonyms[folded(synonym)].id), yes)


@app.command()
def delete(label: Name, yes: Yes = False, data: o.Data = None, server: o.Gateway = None) -> None:
    """Delete a label for good. The name of a synonym deletes only that synonym."""
    with connect(server, data) as client:
        valid = _find([*client.labels()], label)
        doomed = next((s for s in valid.synonyms if folded(s.name) == folded(label)), valid)
        told = client.label_deletion(doomed.id)
        confirming_loss(partial(client.delete_label, doomed.id), yes)
    # If annotations changed, all this has been said in the question.
    for note in [*([] if told.annotations else told.consequences), f"Deleted {doomed.name}"]:
        say(note)


@app.command()
def worms(
    taxon: Annotated[str, typer.Argument(metavar="TAXON", help="A name's start, or an AphiaID.")],
    label: Annotated[str | None, typer.Option(help="A label that is this taxon.")] = None,
    yes: Yes = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Look a name up in WoRMS, or add an AphiaID's taxon with its ancestors and synonyms."""
    if label and not taxon.isdecimal():
        raise InvalidInputError("--label needs an AphiaID. Look the name up first")
    with connect(server, data) as client:
        if taxon.isdecimal():
            label_id = _find([*client.labels()], label).id if label else None
            added = confirming_loss(partial(client.add_taxon, int(taxon), label_id), yes)
            say(f"{added.name} is in the tree")
        elif found := client.search_worms(taxon):
            for each in found:
                about = each.authority, each.rank, each.status, each.valid_name
                outputs.print_row(each.aphia_id, each.name, *(text or "" for text in about))
        else:
            raise NotFoundError(f"WoRMS has no name that starts with {taxon}")


def _find(labels: Sequence[Label], name: str) -> Label:
    for label in labels:
        if folded(name) in (folded(label.name), *(folded(s.name) for s in label.synonyms)):
            return label
    raise NotFoundError(f"There is no label {name}. `benthoscope labels list` shows them")
