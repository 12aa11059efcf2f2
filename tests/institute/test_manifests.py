"""The Compose file and the chart, as their own tools read them."""

import subprocess
from importlib.metadata import version

import pytest
import yaml

from stack.manifests import CHART, SECRETS, compose_config, render_chart
from support.deployment.charts import EVERYTHING, MINIMAL
from support.deployment.servers import VARIABLES, required

pytestmark = pytest.mark.stack


@pytest.fixture(autouse=True)
def _tools():
    required("helm")


def test_compose_exposes_only_the_gateway_and_runs_this_release():
    services = compose_config(VARIABLES)["services"]
    exposed = {
        name: [p["host_ip"] for p in s["ports"]] for name, s in services.items() if "ports" in s
    }
    assert exposed == {"gateway": ["127.0.0.1"]}
    assert services["gateway"]["image"] == f"benthoscope:{version('benthoscope')}"
    told = {
        name
        for name, s in services.items()
        if "BENTHOSCOPE_DATABASE_URL" in s.get("environment", {})
    }
    assert told == {"gateway", "migrate"}


@pytest.mark.parametrize("secret", SECRETS)
def test_compose_has_no_default_secret(secret):
    with pytest.raises(ValueError, match=secret):
        compose_config(VARIABLES | {secret: ""})


@pytest.mark.parametrize("values", [MINIMAL, EVERYTHING])
def test_the_chart_passes_lint(values, tmp_path):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    command = [required("helm"), "lint", "--strict", CHART, "--values", tmp_path / "values.yaml"]
    subprocess.run(command, check=True)


@pytest.mark.parametrize("secret", MINIMAL["secrets"])
def test_the_chart_has_no_default_secret(secret):
    with pytest.raises(ValueError, match=f"secrets.{secret}"):
        render_chart(MINIMAL | {"secrets": MINIMAL["secrets"] | {secret: ""}})


def test_the_chart_exposes_only_the_gateway_and_gives_gpus_to_what_computes():
    objects = {
        (each["kind"], each["metadata"]["name"]): each["spec"]
        for each in render_chart(EVERYTHING)
        if "spec" in each
    }
    (rule,) = objects["Ingress", "benthoscope-gateway"]["rules"]
    assert [p["backend"]["service"]["name"] for p in rule["http"]["paths"]] == [
        "benthoscope-gateway"
    ]
    on_gpus = {}
    for worker in ("novelty", "training", "detection"):
        name = f"benthoscope-{worker}"
        assert objects["Service", name]["clusterIP"] == "None"
        (peer,) = objects["NetworkPolicy", name]["ingress"][0]["from"]
        assert peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"] == "gateway"
        assert "replicas" not in objects["Deployment", name]
        assert objects["HorizontalPodAutoscaler", name]["scaleTargetRef"]["name"] == name
        pod = objects["Deployment", name]["template"]["spec"]
        for container in pod["containers"] + pod.get("initContainers", []):
            if "nvidia.com/gpu" in container["resources"]["limits"]:
                on_gpus[worker] = container["image"]
    assert on_gpus == {
        "training": f"benthoscope:{version('benthoscope')}-gpu",
        **dict.fromkeys(("novelty", "detection"), "tensorflow/serving:2.20.0-gpu"),
    }


@pytest.mark.parametrize(
    ("settings", "trusted"), [({}, "[]"), ({"TRUSTED_PROXIES": ["10.1.2.0/24"]}, '["10.1.2.0/24"]')]
)
def test_the_chart_trusts_only_the_proxies_that_it_is_told(settings, trusted):
    (gateway,) = (
        each["spec"]["template"]["spec"]["containers"][0]
        for each in render_chart(EVERYTHING | {"settings": settings})
        if (each["kind"], each["metadata"]["name"]) == ("Deployment", "benthoscope-gateway")
    )
    assert {"name": "BENTHOSCOPE_TRUSTED_PROXIES", "value": trusted} in gateway["env"]
