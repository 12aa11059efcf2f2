"""Users, projects, roles and tokens."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from benthoscope.api.catalogue import Agent
from benthoscope.api.fields import Level, Name, PathText, Record, Request

MIN_PASSWORD, MAX_PASSWORD = 12, 200
_SECRET = {"writeOnly": True}
TypedPassword = Annotated[str, Field(max_length=MAX_PASSWORD, json_schema_extra={**_SECRET})]
Password = Annotated[TypedPassword, Field(min_length=MIN_PASSWORD)]


class Role(StrEnum):
    """Each role may do all that the roles before it may."""

    # Gives no access: a program, an imported author or a former member, whose verdicts are here.
    CREDITED = "credited"
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


MemberRole = Literal[Role.VIEWER, Role.ANNOTATOR, Role.ADMIN]


class NewUser(Request):
    name: Name
    password: Password
    is_operator: bool = False


class UserChange(Request):
    password: Password | None = Field(
        default=None, description="Also revokes the user's API tokens, unless the user is you."
    )
    is_operator: bool | None = None
    is_disabled: bool | None = Field(default=None, description="Also revokes the user's tokens.")


class User(Record):
    id: int = Field(description="The id of the user's agent.")
    name: str
    is_operator: bool = Field(description="Manages users, and the members of every project.")
    is_disabled: bool


class ChangedUser(User):
    revoked_tokens: list[str] = Field(
        default=[], description="The names of the API tokens that this change has revoked."
    )


class NewProject(Request):
    name: Name


class ProjectChange(Request):
    name: Name | None = None
    sources: list[PathText] | None = Field(
        default=None, max_length=100, description="Only an operator may set these."
    )


class Project(Record):
    id: int
    name: str
    role: MemberRole | None = Field(description="Yours. Null for an operator who is no member.")
    sources: list[str] = Field(
        description="The server's folders and bucket prefixes that its admins may read from."
    )


class NewMember(Request):
    name: Name
    role: MemberRole
    level: Level = Field(default=None, description="An annotator may give no finer labels.")


class Member(Record):
    id: int = Field(description="The user's.")
    name: str
    role: MemberRole
    level: str | None = None


class NewSession(Request):
    name: Name
    password: TypedPassword


class SessionKey(Record):
    key: str = Field(description="Send 'Authorization: Session KEY' together with the cookie.")


class PasswordChange(Request):
    current: TypedPassword
    new: Password


class NewToken(Request):
    name: Name
    days: int | None = Field(default=None, ge=1, le=3650, description="Null: until it is revoked.")


class Token(Record):
    id: int
    name: str
    project_id: int
    created_at: datetime
    expires_at: datetime | None


class IssuedToken(Token):
    token: str = Field(description="Shown this once. The server keeps only its hash.")


class SignIn(Record):
    token: str | None = Field(description="The server's token, if it or its ticket was sent.")
    agent: Agent
    is_operator: bool
    project: Project | None = Field(description="Null for a user who is in none yet.")
    project_key: str | None = Field(description="Tells this project from any other, on any server.")


class Ticket(Record):
    ticket: str
