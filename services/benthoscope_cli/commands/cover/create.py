"""The command `benthoscope cover create`."""

from typing import Annotated, Literal

import typer

from benthoscope.api.cover import MAX_MARGIN, MAX_POINTS_PER_IMAGE, NewCoverSurvey, PointDesign
from benthoscope_cli import options as o
from benthoscope_cli.commands.cover.surveys import say_what_was_placed
from benthoscope_cli.gateways import connect, find_volume

_DEFAULTS = NewCoverSurvey()


def create(
    volume: o.Volume,
    name: Annotated[str, typer.Option(help="What the survey is called.")] = _DEFAULTS.name,
    design: Annotated[
        Literal["stratified", "random", "grid"],
        typer.Option(help="One at random in each cell of a grid, anywhere, or evenly spaced."),
    ] = "stratified",
    points: Annotated[
        int, typer.Option(min=1, max=MAX_POINTS_PER_IMAGE, help="On each image.")
    ] = _DEFAULTS.points_per_image,
    margin: Annotated[
        float, typer.Option(min=0, max=MAX_MARGIN, help="The share left empty at each edge.")
    ] = _DEFAULTS.margin,
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Also those that mostly show the same seabed.")
    ] = False,
    learn_from: Annotated[
        int | None, typer.Option(metavar="ID", help="Another survey, whose labels teach this one.")
    ] = None,
    seed: o.Seed = _DEFAULTS.seed,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Make a cover survey, place its sample points, and print its id."""
    new = NewCoverSurvey(
        name=name,
        design=PointDesign(design),
        points_per_image=points,
        margin=margin,
        seed=seed,
        skips_overlap=not every_frame,
        learns_from_id=learn_from,
    )
    with connect(server, data) as client:
        survey = client.create_cover_survey(find_volume(client, volume).id, new)
        say_what_was_placed(client, survey)
    print(survey.id)
