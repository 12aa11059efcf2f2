import pytest

from support.browsing import Team
from support.surveys import proposed


@pytest.fixture(scope="module")
def team(server):
    made = Team(server)
    with made.client:
        yield made


@pytest.fixture
def job(client, small_survey):
    """Proposals for three pages, which nobody has answered."""
    return proposed(client, small_survey / "images")
