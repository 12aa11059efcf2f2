"""Confirming the sure candidates in bulk, as a reviewer would who takes up the app's offer."""

from collections.abc import Callable

from benthoscope.api.client import Client
from benthoscope.api.review import Region
from benthoscope.errors import ConflictError

_PAGE = 60


def confirm_in_bulk(client: Client, job_id: int, answer: Callable[[list[Region]], None]) -> bool:
    """Go through a check if one is offered, and return whether one was.

    `answer` is given each page of the sample, and must submit a verdict on all of its regions.
    """
    if not client.bulk_status(job_id).is_offered:
        return False
    try:
        check = client.start_bulk_check(job_id)
    except ConflictError:  # A new search has just begun.
        return False
    while page := client.sample_page(check.id, _PAGE).items:
        answer(page)
    try:
        client.accept_in_bulk(check.id)
    except ConflictError:  # Nothing has passed.
        client.close_bulk_check(check.id)
    return True
