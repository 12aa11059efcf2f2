import pytest

from support.surveys import proposed


@pytest.fixture
def job(client, small_survey):
    """Proposals for three pages, which nobody has answered."""
    return proposed(client, small_survey / "images")
