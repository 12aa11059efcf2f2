"""What a route asks for if it starts a task."""

from typing import Annotated

from fastapi import Depends, Request

from benthoscope_gateway.tasks.runner import Runner


async def _runner(request: Request) -> Runner:
    runner: Runner = request.app.state.runner
    return runner


RunnerDep = Annotated[Runner, Depends(_runner)]
