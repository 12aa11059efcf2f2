"""Users of a running gateway."""

import uuid

import httpx

from benthoscope.api.accounts import NewMember, NewUser
from benthoscope.api.client import Client

PASSWORD = "a long enough password"


def http_client(url, **headers):
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False, timeout=60)


class Person:
    """A new user, signed in as a browser would be."""

    def __init__(self, operator, project_id=None, role=None, name=None, **more):
        self.url, self.name = operator.url, name or f"user {uuid.uuid4().hex[:8]}"
        self.id = operator.create_user(NewUser(name=self.name, password=PASSWORD, **more)).id
        if role:
            operator.set_member(project_id, NewMember(name=self.name, role=role))
        self.http = self.sign_in()

    def sign_in(self, password=PASSWORD):
        http = http_client(self.url)
        reply = http.post("/sessions", json={"name": self.name, "password": password})
        http.headers["Authorization"] = f"Session {reply.raise_for_status().json()['key']}"
        return http

    def token(self):
        return self.http.post("/tokens", json={"name": "tests"}).raise_for_status().json()["token"]

    def client(self, url=None):
        return Client(url or self.url, self.token())


def founder(operator):
    """A user with a project of her own."""
    person = Person(operator)
    person.project_id = person.http.post("/projects", json={"name": "Hers"}).json()["id"]
    return person
