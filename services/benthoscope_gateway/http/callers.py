"""What a route asks of its caller. The OpenAPI document shows it as the route's security scope."""

from typing import Annotated

from fastapi import Depends, Header, Path, Request, Security
from fastapi.security import HTTPBearer, SecurityScopes

from benthoscope.api.accounts import Role
from benthoscope.api.fields import AGENT_HEADER, MAX_ID, PROJECT_HEADER
from benthoscope.errors import ForbiddenError
from benthoscope_gateway.http.access import Caller, Identity, acting_as, caller_in

_SIGNED_IN, _IN_PERSON, _OPERATOR = "signed-in", "in-person", "operator"
# It only documents what the guard enforces.
_BEARER = HTTPBearer(auto_error=False, description="An API token, or the server's token.")

ChosenProject = Annotated[
    int | None,
    Header(
        alias=PROJECT_HEADER, ge=1, le=MAX_ID, description="Default: the token's, or your first."
    ),
]
_ActingAgent = Annotated[
    int | None,
    Header(alias=AGENT_HEADER, ge=1, le=MAX_ID, description="Act as this program or model."),
]


async def _identity(
    request: Request, needs: SecurityScopes, _: Annotated[object, Depends(_BEARER)]
) -> Identity:
    identity: Identity = request.state.identity
    if {_IN_PERSON, _OPERATOR} & set(needs.scopes) and identity.project_id is not None:
        raise ForbiddenError("An API token cannot do this. Sign in, or use the server's token")
    if _OPERATOR in needs.scopes and not identity.is_operator:
        raise ForbiddenError("Only an operator of the server may do this")
    return identity


def _caller(
    request: Request,
    needs: SecurityScopes,
    identity: Annotated[Identity, Depends(_identity)],
    project_id: ChosenProject = None,
    agent_id: _ActingAgent = None,
) -> Caller:
    with request.app.state.backends.db.reading() as session:
        caller = caller_in(session, identity, project_id)
        caller.require(Role(needs.scopes[-1]))
        return acting_as(session, caller, agent_id) if agent_id else caller


def _caller_by_path(
    request: Request,
    needs: SecurityScopes,
    identity: Annotated[Identity, Depends(_identity)],
    project_id: Annotated[int, Path(ge=1, le=MAX_ID)],
    agent_id: _ActingAgent = None,
) -> Caller:
    return _caller(request, needs, identity, project_id, agent_id)


SignedIn = Annotated[Identity, Security(_identity, scopes=[_SIGNED_IN])]
InPerson = Annotated[Identity, Security(_identity, scopes=[_IN_PERSON])]
Operator = Annotated[Identity, Security(_identity, scopes=[_OPERATOR])]
Viewer = Annotated[Caller, Security(_caller, scopes=[Role.VIEWER])]
Annotator = Annotated[Caller, Security(_caller, scopes=[Role.ANNOTATOR])]
Admin = Annotated[Caller, Security(_caller, scopes=[Role.ADMIN])]
# For routes under /projects/{project_id}, whose path says which project is meant.
ProjectViewer = Annotated[Caller, Security(_caller_by_path, scopes=[Role.VIEWER])]
ProjectAnnotator = Annotated[Caller, Security(_caller_by_path, scopes=[Role.ANNOTATOR])]
