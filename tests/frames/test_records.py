"""The plain records from which the API's frames are made."""

from benthoscope.api.ecology import FrameCounts
from benthoscope.api.frames import Frame
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.frames.records import FrameRecord


def test_no_field_of_the_api_falls_back_on_its_default():
    assert Frame.model_fields.keys() <= {*dir(FrameRecord)}
    assert FrameCounts.model_fields.keys() <= {*dir(CountedFrame)}
