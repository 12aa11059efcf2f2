from fastapi import APIRouter, Request

from benthoscope.api.catalogue import Agent, SignIn, Ticket
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.dependencies import Calling, Using
from benthoscope_gateway.routes.guard import SIGN_IN, Credentials

router = APIRouter(tags=["sign-in"])


@router.post("/tickets")
async def create_ticket(request: Request) -> Ticket:
    """Stands in for the token in one sign-in or archive download, within five minutes."""
    credentials: Credentials = request.app.state.credentials
    return Ticket(ticket=credentials.issue_ticket())


@router.post(SIGN_IN)
def sign_in(request: Request, using: Using, caller: Calling) -> SignIn:
    """Who you are. Takes the token or a ticket."""
    credentials: Credentials = request.app.state.credentials
    with using.db.reading() as session:
        return SignIn(
            token=credentials.token,
            agent=Agent.model_validate(session.get_one(t.Agent, caller.agent_id)),
            project_key=session.get_one(t.Project, caller.project_id).key,
        )
