"""Projects, and who works in them."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import AgentKind
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, unique_name


class Project(Dated, Base):
    __tablename__ = "projects"

    name: Mapped[str]
    key: Mapped[str] = mapped_column(default=unique_name)
    sources: Mapped[list[Any]] = mapped_column(default=list)  # where its admins may read images


class Agent(Dated, Base):
    """A person, a model or an outside program that gives verdicts."""

    # Begins the name of the agent who stands for the unnamed authors of an imported file.
    IMPORT_OF = "import of "

    __tablename__ = "agents"
    __table_args__ = (UniqueConstraint("kind", "name"),)

    name: Mapped[str]
    kind: Mapped[AgentKind]


class Membership(Base):
    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("project_id", "agent_id"),)

    project_id: Mapped[int] = owner("projects")
    agent_id: Mapped[int] = owner("agents", index=True)
    role: Mapped[Role] = mapped_column(Text)
    level: Mapped[str | None]  # the finest at which she may give labels

    agent: Mapped[Agent] = relationship()


class User(Dated, Base):
    """A person's account. Users are never deleted, since verdicts name them."""

    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("agent_id"),)

    agent_id: Mapped[int] = owner("agents")
    login: Mapped[str] = mapped_column(unique=True)  # the name, in any letter case
    password_hash: Mapped[str | None]
    is_operator: Mapped[bool]
    is_disabled: Mapped[bool] = mapped_column(default=False)

    agent: Mapped[Agent] = relationship()


class CredentialKind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    TICKET = "ticket"


class Credential(Dated, Base):
    __tablename__ = "credentials"
    __table_args__ = (FRESH_IDS,)

    user_id: Mapped[int] = owner("users", index=True)
    project_id: Mapped[int | None] = owner("projects")
    # What a ticket was asked for with. None stands for the server's token.
    issuer_id: Mapped[int | None] = owner("credentials")
    kind: Mapped[CredentialKind]
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(default="")
    expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SignInAttempt(Dated, Base):
    """One that has not succeeded."""

    __tablename__ = "sign_in_attempts"

    name: Mapped[str]
    address: Mapped[str]


class Gateway(Base):
    __tablename__ = "gateways"

    executor: Mapped[str] = mapped_column(unique=True)
    alive_until: Mapped[datetime]


# These are the server's own, and go into no project's archive.
OF_THE_SERVER = (User, Credential, SignInAttempt, Gateway)
