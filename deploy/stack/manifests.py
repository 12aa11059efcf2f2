"""Reads the containers that the Compose file and the Helm chart would start."""

import json
import os
import secrets
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/benthoscope"
SECRETS = ("BENTHOSCOPE_TOKEN", "BENTHOSCOPE_SERVICE_TOKEN", "POSTGRES_PASSWORD", "MINIO_PASSWORD")
SECRETS_FILE = "secrets.json"


def kept_secrets(folder: Path) -> dict[str, str]:
    """Return the secrets of the stack in this folder, which are made at its first start."""
    folder.mkdir(exist_ok=True)
    if not (kept := folder / SECRETS_FILE).exists():
        kept.touch(mode=0o600)
        kept.write_text(json.dumps({name: secrets.token_hex(24) for name in SECRETS}))
    variables: dict[str, str] = json.loads(kept.read_text())
    return variables


def tool(name: str) -> Path:
    """Return the path of a program that the Makefile has installed."""
    found = next(ROOT.glob(f".tools/*/bin/{name}"), None)
    if found is None:
        raise FileNotFoundError(f"No {name}: put micromamba, mamba or conda on PATH, and use make")
    return found


@dataclass(frozen=True)
class Container:
    name: str
    hostnames: tuple[str, ...]
    command: tuple[str, ...]
    environment: Mapping[str, str]
    volumes: Mapping[str, str]  # names by the paths at which they are mounted
    is_job: bool = False

    def replica(self, number: int) -> "Container":
        name = f"{self.name}-{number}"
        own = {path: name for path, volume in self.volumes.items() if volume == self.name}
        return replace(self, name=name, volumes={**self.volumes, **own})


def compose_config(variables: Mapping[str, str]) -> dict[str, Any]:
    command = [tool("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    config: dict[str, Any] = json.loads(_output(command, {**variables}))
    return config


def from_compose(variables: Mapping[str, str]) -> list[Container]:
    return [
        Container(
            name,
            (name, *((service.get("networks", {}).get("default") or {}).get("aliases", ()))),
            (*(service.get("entrypoint") or _entrypoint(service)), *service["command"]),
            service.get("environment", {}),
            {"/data": name}
            | {v["target"]: f"shared-{v['source']}" for v in service.get("volumes", ())},
            is_job=service["restart"] == "no",
        )
        for name, service in compose_config(variables)["services"].items()
    ]


def render_chart(values: Mapping[str, object], *arguments: str) -> list[dict[str, Any]]:
    command = [tool("helm"), "template", "benthoscope", CHART, "--values", "-", *arguments]
    return [each for each in yaml.safe_load_all(_output(command, {}, json.dumps(values))) if each]


def from_chart(values: Mapping[str, object]) -> list[Container]:
    objects = render_chart(values)
    secrets = {o["metadata"]["name"]: o["stringData"] for o in objects if o["kind"] == "Secret"}
    containers: list[Container] = []
    for each in objects:
        if each["kind"] in ("Deployment", "Job"):
            labels = each["spec"]["template"]["metadata"]["labels"]
            hostnames = tuple(
                service["metadata"]["name"]
                for service in objects
                if service["kind"] == "Service"
                and service["spec"]["selector"].items() <= labels.items()
            )
            for number in range(1, each["spec"].get("replicas", 1) + 1):
                pod = f"{labels['app.kubernetes.io/component']}-{number}"
                containers += _of_pod(pod, each, hostnames, secrets)
    return containers


def _of_pod(
    pod: str,
    owner: Mapping[str, Any],
    hostnames: tuple[str, ...],
    secrets: Mapping[str, Mapping[str, str]],
) -> Iterator[Container]:
    spec = owner["spec"]["template"]["spec"]
    # A Secret's volume is the same in every pod.
    shared = {v["name"]: v["secret"]["secretName"] for v in spec["volumes"] if "secret" in v}

    def value_of(variable: Mapping[str, Any]) -> str:
        if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
            return secrets[reference["name"]][reference["key"]]
        return str(variable["value"])

    for each in [*spec["containers"], *spec.get("initContainers", ())]:
        is_sidecar = each not in spec["containers"]
        yield Container(
            f"{pod}-{each['name']}" if is_sidecar else pod,
            () if is_sidecar else hostnames,
            (*(each.get("command") or _entrypoint(each)), *each["args"]),
            {variable["name"]: value_of(variable) for variable in each.get("env", ())},
            {
                mount["mountPath"]: shared.get(mount["name"], f"{pod}.{mount['name']}")
                for mount in each["volumeMounts"]
                if mount["mountPath"] != "/tmp"
            },
            is_job=owner["kind"] == "Job",
        )


def _entrypoint(container: Mapping[str, Any]) -> list[str]:
    return ["benthoscope"] if container["image"].startswith("benthoscope:") else []


def _output(command: list[Any], variables: dict[str, str], typed: str = "") -> str:
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    result = subprocess.run(
        command, cwd=ROOT, env=environment | variables, input=typed, capture_output=True, text=True
    )
    if result.returncode:
        raise ValueError(result.stderr)
    return result.stdout
