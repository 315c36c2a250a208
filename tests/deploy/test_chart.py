import os
import subprocess
import time

import pytest

from tests.deploy.files import chart, pods


@pytest.fixture(scope="module")
def example():
    return chart()


def settings_of(pod):
    return {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}


def test_every_pod_is_restricted_and_has_time_to_drain(example):
    for role, pod in pods(example).items():
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"] and not pod["automountServiceAccountToken"]
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        if role != "migrate":
            pause = (
                int(container["lifecycle"]["preStop"]["exec"]["command"][1]) if "ports" in container else 0
            )
            assert pod["terminationGracePeriodSeconds"] - pause == 75


def test_the_console_does_not_depend_on_workers(example):
    (web,) = pods(example)["web"]["containers"]
    assert [web[field]["httpGet"]["path"] for field in web if field.endswith("Probe")] == ["/healthz"] * 3


@pytest.mark.parametrize("role", ["worker", "indexer", "gateway", "scheduler"])
def test_a_role_with_no_port_is_alive_while_its_file_is_fresh(example, role, tmp_path):
    (container,) = pods(example)[role]["containers"]
    given, file = container["args"][container["args"].index("--alive-file") + 1], tmp_path / "alive"

    def probes():
        commands = (container[probe]["exec"]["command"] for probe in ("startupProbe", "livenessProbe"))
        return {subprocess.call([word.replace(given, str(file)) for word in each]) for each in commands}

    assert probes() == {1}
    file.touch()
    assert probes() == {0}
    os.utime(file, (time.time() - 90,) * 2)
    assert probes() == {1}


def test_migrations_come_first_and_need_nothing_of_the_release(example):
    job = example["Job", "help-tenet-migrate"]
    assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"
    assert "help-tenet" not in str(job["spec"])
    assert settings_of(pods(example)["migrate"]) == settings_of(pods(example)["worker"])


def test_what_refers_to_a_role_finds_it(example):
    for (kind, name), resource in example.items():
        if kind in ("Service", "PodDisruptionBudget"):
            selector = resource["spec"]["selector"]
            labels = example["Deployment", name]["spec"]["template"]["metadata"]["labels"]
            assert selector.get("matchLabels", selector) == labels
    (rule,) = example["Ingress", "help-tenet-web"]["spec"]["rules"]
    assert rule["host"] == "support.example.com"
    assert ("Service", rule["http"]["paths"][0]["backend"]["service"]["name"]) in example
    assert ("ServiceAccount", pods(example)["web"]["serviceAccountName"]) in example


def test_an_upgrade_does_not_undo_autoscaling_and_a_lone_pod_has_no_budget(example):
    scaler = example["HorizontalPodAutoscaler", "help-tenet-worker"]["spec"]
    assert (scaler["minReplicas"], scaler["maxReplicas"]) == (2, 6)
    assert "replicas" not in example["Deployment", scaler["scaleTargetRef"]["name"]]["spec"]
    budgets = {name for kind, name in example if kind == "PodDisruptionBudget"}
    assert budgets == {"help-tenet-web", "help-tenet-worker"}


def test_settings_arrive_as_they_were_written():
    written = {"TENET_MAX_UPLOAD_BYTES": 209_715_200, "A": False, "B": 'x: "y" # z', "C": "$(DATABASE_URL)"}
    found = settings_of(pods(chart({"settings": written}))["web"])
    # Kubernetes reads $$ as one $.
    assert [found[name] for name in written] == ["209715200", "false", 'x: "y" # z', "$$(DATABASE_URL)"]


def test_a_claim_is_every_pods_home_and_the_longest_release_name_fits():
    resources = chart(
        {"storage": {"url": "", "existingClaim": "files"}, "roles": {"grpc": {"replicas": 0}}}, "x" * 53
    )
    assert pods(resources).keys() == {"migrate", "web", "worker", "indexer", "gateway", "scheduler"}
    for pod in pods(resources).values():
        assert {"name": "home", "persistentVolumeClaim": {"claimName": "files"}} in pod["volumes"]
    assert max(len(name) for _, name in resources) == 63


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"image": ""}, "Set image"),
        ({"publicUrl": ""}, "Set publicUrl"),
        ({"publicUrl": "support.example.com"}, "publicUrl"),
        ({"existingSecret": ""}, "Set existingSecret"),
        ({"storage": {"url": ""}}, "storage.url or storage.existingClaim"),
        ({"settings": {"TENET_SECRET_KEY": "in the clear"}}, "Remove TENET_SECRET_KEY"),
        ({"databaseConnections": 182}, "up to 183 connections"),
        ({"roles": {"web": {"replicas": 4}}}, "up to 207 connections"),
        ({"roles": {"wroker": {"replicas": 1}}}, "wroker"),
        ({"roles": {"worker": {"maxReplicas": 1}}}, "roles.worker.maxReplicas"),
    ],
)
def test_a_missing_or_wrong_value_is_named(values, named):
    with pytest.raises(AssertionError, match=named):
        chart(values)
