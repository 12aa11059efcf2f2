"""A request that is not valid is refused in a plain sentence."""

import pytest

CIRCLE = {"key": "k", "image_id": 1, "decision": "accept", "circle": {"x": 1, "y": 1, "r": "big"}}


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/volumes", {"name": "  "}, "The name must not be empty"),
        ("/volumes", {"name": "n" * 201}, "The name must have at most 200 characters"),
        ("/volumes", {}, "The name is missing"),
        ("/volumes", {"name": "a", "nmae": 1}, "The request has no field called nmae"),
        ("/volumes", [], "The request must be a JSON object"),
        ("/jobs/x/train", None, "The job id must be a whole number"),
        ("/jobs/0/train", None, "The job id must be at least 1"),
        (
            "/verdicts",
            {"verdicts": [CIRCLE]},
            "The radius of the circle of item 1 of the verdicts must be a number",
        ),
        ("/nowhere", None, "There is nothing at this address"),
    ],
)
def test_the_message_is_plain(http, path, body, message):
    assert http.post(path, json=body).json()["error"]["message"] == message
