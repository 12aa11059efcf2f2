"""The map of one image, as the survey's present classifier paints it."""

from collections import Counter

from benthoscope.api import substrate as api
from benthoscope.cover.cells import grid_of
from benthoscope.errors import NotFoundError
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.cover.learning import places
from benthoscope_gateway.cover.learning.examples import example_ids
from benthoscope_gateway.cover.learning.learner import classifier_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.substrate.cells import cells_now
from benthoscope_gateway.substrate.legend import Legend, corrections_of
from benthoscope_gateway.substrate.painting import TOO_FEW_LABELS, labels_of_cells
from benthoscope_gateway.volumes.images import image_ref

# A request describes her latest corrections itself. More than these are the work of a task.
_MOST_DESCRIBED = 32


def map_of_image(
    backends: Backends, caller: Caller, survey_id: int, image_id: int, level: str | None
) -> api.SubstrateMap:
    with backends.db.reading() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        image = get(session, caller, t.Image, image_id)
        if image.volume_id != survey.volume_id:
            raise NotFoundError(f"There is no image {image_id} in this survey's volume")
        ref, legend = image_ref(image), Legend(taxonomy_of(session, caller.project_id), level)
        corrections = corrections_of(session, survey, image_id)[image_id]
        new = places.undescribed(session, among(t.SamplePoint.id, example_ids(session, survey)))
    if len(new) <= _MOST_DESCRIBED:
        places.describe_points(backends, [crop.point_id for crop in new])
        new = []
    with backends.db.reading() as session:
        learnt = classifier_of(session, get(session, caller, t.CoverSurvey, survey_id))
    grid, grounds, no_map = grid_of(ref.width, ref.height), [], None
    if learnt:
        painted = labels_of_cells(learnt, cells_now(backends, ref))
        grounds = legend.grounds(grid, painted, corrections)
    else:
        no_map = "The classifier has not learnt the labelled points yet" if new else TOO_FEW_LABELS
    cells = Counter(grounds).most_common()
    numbers = {ground: number for number, (ground, _) in enumerate(cells)}
    return api.SubstrateMap(
        survey_id=survey_id,
        image_id=image_id,
        columns=grid.columns,
        rows=grid.rows,
        legend=[api.LegendEntry(**ground._asdict(), cells=count) for ground, count in cells],
        cells=[numbers[ground] for ground in grounds],
        corrected=sorted({grid.cell_at(x, y) for x, y, _ in corrections if learnt}),
        unlearnt=len(new),
        no_map=no_map,
    )
