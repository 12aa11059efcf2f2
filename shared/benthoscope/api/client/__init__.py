"""A typed client of the REST API. Each module here holds the methods of one feature."""

from benthoscope.api.client.accounts import AccountsClient
from benthoscope.api.client.annotations import AnnotationsClient
from benthoscope.api.client.bulk import BulkClient
from benthoscope.api.client.cameras import CamerasClient
from benthoscope.api.client.classification import ClassificationClient
from benthoscope.api.client.comparison import ComparisonClient
from benthoscope.api.client.cover import CoverClient
from benthoscope.api.client.cover_learning import CoverLearningClient
from benthoscope.api.client.cover_results import CoverResultsClient
from benthoscope.api.client.ecology import EcologyClient
from benthoscope.api.client.exchange import ExchangeClient
from benthoscope.api.client.frames import FramesClient
from benthoscope.api.client.jobs import JobsClient
from benthoscope.api.client.labels import LabelsClient
from benthoscope.api.client.leaderboard import LeaderboardClient
from benthoscope.api.client.maps import MapsClient
from benthoscope.api.client.navigation import NavigationClient
from benthoscope.api.client.outlines import OutlinesClient
from benthoscope.api.client.reports import ReportsClient
from benthoscope.api.client.substrate import SubstrateClient
from benthoscope.api.client.tasks import TasksClient
from benthoscope.api.client.test_sets import TestSetsClient
from benthoscope.api.client.tracks import TracksClient
from benthoscope.api.client.triage import TriageClient
from benthoscope.api.client.videos import VideosClient
from benthoscope.api.client.volumes import VolumesClient


class Client(
    TestSetsClient,  # before the clients that it builds on
    AccountsClient,
    AnnotationsClient,
    BulkClient,
    CamerasClient,
    ClassificationClient,
    ComparisonClient,
    CoverClient,
    CoverResultsClient,
    CoverLearningClient,
    EcologyClient,
    ExchangeClient,
    FramesClient,
    JobsClient,
    LabelsClient,
    LeaderboardClient,
    MapsClient,
    NavigationClient,
    OutlinesClient,
    ReportsClient,
    SubstrateClient,
    TasksClient,
    TracksClient,
    TriageClient,
    VideosClient,
    VolumesClient,
):
    """Calls a Benthoscope server. Errors are raised as the kinds in `benthoscope.errors`."""
