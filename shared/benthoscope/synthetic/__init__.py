"""Generated surveys with planted animals, for the demo and the tests."""

from benthoscope.synthetic.survey import (
    LABELS,
    draw_animal,
    photograph,
    place_animals,
    sediment,
    write_survey,
)
from benthoscope.synthetic.transects import LASER_SPACING_M, write_transects

__all__ = [
    "LABELS",
    "LASER_SPACING_M",
    "draw_animal",
    "photograph",
    "place_animals",
    "sediment",
    "write_survey",
    "write_transects",
]
