"""The Helm chart and the Compose file, proved as far as they can be without a container engine."""

import base64
import json
import secrets
import shutil
import subprocess
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest
import yaml
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from octavo.local import kafka
from octavo.local.ports import LOOPBACK, Ports
from octavo.services import SERVICES, WITH_SCHEMA
from octavo_messaging.kafka import connection
from octavo_messaging.settings import KafkaSettings
from octavo_programs import cache_folder, conda_prefix
from octavo_translation import catalogue
from tests.deployment import servers
from tests.deployment.containers import ROOT, image_environment, run_to_end, services
from tests.deployment.servers import CHART
from tests.standins.runpod import KEY, RunPod
from tests.support import compose
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(900)  # the first run on a machine downloads Kubernetes
LEAST = {
    "image": {"repository": "octavo"},
    "settings": {
        "OCTAVO_PUBLIC_URL": "https://books.example.com",
        "OCTAVO_KAFKA": "kafka.example.com:9093",
        "OCTAVO_S3_BUCKET": "books",
        "OCTAVO_RUNPOD_URL": "https://runpod.example.com/v2/endpoint",
    },
}
EXAMPLE = ROOT / "deploy/catalogue.example.toml"
WITH_EXAMPLE = ("--set-file", f"catalogue={EXAMPLE}", "--set", "services.worker.enabled=true")


def catalogue_of(url):
    """Its default tier, which is not the first in the alphabet, is $20 at that endpoint. The other is the worker's."""
    return f"""
        engines.gpu = {{ kind = "runpod", url = "{url}", api_key_env = "GPU_TOKEN" }}
        engines.here = {{ kind = "local" }}
        tiers.usual = {{ price = "20", translate = ["gpu"], description = "Für <alle> & {{{{ jeden }}}}" }}
        tiers.draft = {{ price = "1", translate = ["here"] }}
    """


def helm(*arguments, values):
    command = [servers.kubernetes_programs() / "helm", *arguments, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def rendered(*arguments):
    result = helm("template", "octavo", CHART, *arguments, values=LEAST)
    assert result.returncode == 0, result.stderr
    return {(it["kind"], it["metadata"]["name"]): it for it in yaml.safe_load_all(result.stdout) if it}


def container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def secret_holders(objects):
    holders = {}
    for (kind, name), workload in objects.items():
        for variable in container(workload)["env"] if kind in ("Deployment", "Job") else ():
            if source := variable.get("valueFrom"):
                holders.setdefault(source["secretKeyRef"]["key"], set()).add(name.removeprefix("octavo-"))
    return holders


def required_secrets(workload):
    sources = (it["valueFrom"]["secretKeyRef"] for it in container(workload)["env"] if "valueFrom" in it)
    return {source["key"] for source in sources if not source.get("optional")}


@pytest.fixture
def ports():
    with closing(Ports()) as free:
        yield {name: free.choose() for name in (*SERVICES, "kafka", "controller")}


@pytest.fixture
def database(tmp_path):
    with servers.postgres_server(tmp_path) as url:
        yield url


def test_the_chart_passes_lint():
    result = helm("lint", "--strict", CHART, values=LEAST)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("settings.OCTAVO_KAFKA=", "OCTAVO_KAFKA"),
        ("settings.OCTAVO_STRIPE_API_KEY=sk", "OCTAVO_STRIPE_API_KEY"),
        ("services.api.replica=3", "replica"),
        ("services.worker.replicas=2", "replicas"),
        ("settings.OCTAVO_RUNPOD_URL=", "There is no engine"),
        ("catalogue=my-catalogue.toml", "--set-file"),
        ('catalogue=engines.here.kind="local"', "services.worker.enabled"),
        ('catalogue=engines.a.api_key_env="sk-123"', "not the key itself"),
        ('catalogue=engines.a.api_key_env="TOKEN",settings.TOKEN=abc', "Move it from settings"),
    ],
)
def test_a_missing_or_misspelt_value_or_a_secret_in_the_open_is_refused(change, named):
    result = helm("template", "octavo", CHART, "--set", change, values=LEAST)
    assert result.returncode != 0
    assert named in result.stderr


def test_each_service_is_given_only_its_own_secrets_and_login():
    holders = secret_holders(objects := rendered())
    assert all(holders[name] == {name} for name in (*WITH_SCHEMA, "migrate"))
    assert holders["OCTAVO_ADMIN_KEY"] == {"api"}
    assert holders["OCTAVO_RUNPOD_API_KEY"] == {"pipeline"}
    assert holders["OCTAVO_S3_SECRET_ACCESS_KEY"] == {"api", "pipeline"}
    assert holders["OCTAVO_STRIPE_API_KEY"] <= {"api", "billing", "reconciler"}
    assert required_secrets(objects["Deployment", "octavo-pipeline"]) == {"pipeline", "OCTAVO_RUNPOD_API_KEY"}
    assert [key for key in objects if key[0] == "ConfigMap" or key[1] == "octavo-worker"] == []


def test_the_example_catalogue_loads_and_shows_each_way_to_set_up_an_engine():
    example = catalogue.read(EXAMPLE)
    assert [(it.name, it.steps) for it in example.offers] == [
        ("standard", ("translate",)),
        ("publish", ("read", "translate", "edit", "check")),
    ]
    assert {engine.kind for engine in example.engines.values()} == {"openai", "runpod-vllm", "local"}
    assert all(example.steps_of(name) for name in example.engines)
    assert not example.engines["translator"].can("edit")


def test_a_catalogues_keys_go_to_the_pipeline_alone_and_the_worker_gets_only_its_own():
    objects = rendered(*WITH_EXAMPLE)
    holders, keys = secret_holders(objects), {"HOSTED_API_KEY", "RUNPOD_API_KEY"}
    assert all(holders[key] == {"pipeline"} for key in keys)
    assert required_secrets(objects["Deployment", "octavo-pipeline"]) == {"pipeline", "OCTAVO_RUNPOD_API_KEY", *keys}
    assert [key for key, names in holders.items() if "worker" in names] == ["OCTAVO_RUNPOD_API_KEY"]

    hosted = 'engines.a.kind = "openai"\nengines.a.api_key_env = "A"'
    objects = rendered("--set-json", f"catalogue={json.dumps(hosted)}")
    assert required_secrets(objects["Deployment", "octavo-pipeline"]) == {"pipeline", "A"}


def test_a_changed_catalogue_replaces_every_pod_and_the_migration_does_not_wait_for_it(tmp_path):
    (tmp_path / "dearer.toml").write_text(EXAMPLE.read_text().replace('price = "40"', 'price = "41"'))
    before, after = rendered(*WITH_EXAMPLE), rendered(*WITH_EXAMPLE, "--set-file", f"catalogue={tmp_path}/dearer.toml")
    changed = {key[1] for key, it in before.items() if key[0] in ("Deployment", "Job") and it != after[key]}
    assert changed == {f"octavo-{name}" for name in SERVICES}
    assert "catalogue" not in json.dumps(after["Job", "octavo-migrate"]).lower()


def test_only_the_pipeline_reaches_the_worker_or_an_engine_with_a_private_address():
    ollama = {"ports": [{"port": 11434}]}
    objects = rendered(*WITH_EXAMPLE, "--set-json", f"services.pipeline.egress={json.dumps([ollama])}")
    policies = {name: objects["NetworkPolicy", f"octavo-{name}"]["spec"] for name in SERVICES}
    port = {"ports": [{"port": "http"}]}
    for rule in (ollama, {"to": [{"podSelector": policies["worker"]["podSelector"]}]} | port):
        assert [name for name, policy in policies.items() if rule in policy["egress"]] == ["pipeline"]
    _metrics, calls = policies["worker"]["ingress"]
    assert calls == {"from": [{"podSelector": policies["pipeline"]["podSelector"]}]} | port
    assert "5432" not in json.dumps(policies["worker"]) and "5432" in json.dumps(policies["pipeline"])

    worker, service = objects["Deployment", "octavo-worker"]["spec"], objects["Service", "octavo-worker"]["spec"]
    assert (worker["replicas"], worker["strategy"]["type"]) == (1, "Recreate")
    assert (service["selector"], service["ports"][0]["port"]) == (worker["selector"]["matchLabels"], 80)
    address = {"name": "OCTAVO_WORKER_URL", "value": "http://octavo-worker/v2/local"}
    assert address in container(objects["Deployment", "octavo-pipeline"])["env"]


def test_an_autoscaled_pipeline_follows_the_pages_waiting_and_an_upgrade_leaves_its_size_alone():
    objects = rendered("--set", "services.pipeline.autoscaling.enabled=true")
    (metric,) = objects["HorizontalPodAutoscaler", "octavo-pipeline"]["spec"]["metrics"]
    assert metric["external"]["metric"]["name"] == "octavo_pages_waiting"
    assert "replicas" not in objects["Deployment", "octavo-pipeline"]["spec"]


def install(folder, values, secret_values):
    """Into a real API server. Gives each workload's command and environment, as a kubelet would work them out."""
    with servers.kubernetes(folder) as (api, kubeconfig):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        api.post("/api/v1/namespaces", json={"metadata": {"name": "books", "labels": labels}}).raise_for_status()
        core = "/api/v1/namespaces/books"
        api.post(f"{core}/serviceaccounts", json={"metadata": {"name": "default"}}).raise_for_status()
        for name, data in secret_values.items():
            api.post(f"{core}/secrets", json={"metadata": {"name": name}, "stringData": data}).raise_for_status()
        # With no nodes the hook would never end, so its Job is created here.
        place = ("--namespace", "books", "--kubeconfig", kubeconfig, "--no-hooks")
        for action in ("install", "upgrade"):
            result = helm(action, "octavo", CHART, *place, values=values)
            assert result.returncode == 0, result.stderr
        hook = yaml.safe_load(helm("template", "octavo", CHART, "-s", "templates/migrate.yaml", values=values).stdout)
        assert hook["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"
        job = api.post("/apis/batch/v1/namespaces/books/jobs?fieldValidation=Strict", json=hook).raise_for_status()

        def value(variable):
            if "valueFrom" not in variable:
                return variable.get("value", "")
            source = variable["valueFrom"]["secretKeyRef"]
            data = api.get(f"{core}/secrets/{source['name']}").json()["data"]
            assert source["key"] in data or source.get("optional"), source
            return base64.b64decode(data.get(source["key"], "")).decode()

        def mount(pod, path):
            """A file of a ConfigMap, at a path on this machine."""
            [name] = [it["name"] for it in pod["containers"][0]["volumeMounts"] if it["mountPath"] == str(path.parent)]
            [source] = [it["configMap"]["name"] for it in pod["volumes"] if it["name"] == name]
            (folder / path.name).write_text(api.get(f"{core}/configmaps/{source}").json()["data"][path.name])
            return str(folder / path.name)

        containers = {}
        for workload in (job.json(), *api.get("/apis/apps/v1/namespaces/books/deployments").json()["items"]):
            pod = workload["spec"]["template"] | {"metadata": {"name": "trial"}}
            admitted = api.post(f"{core}/pods?dryRun=All", json=pod)
            assert admitted.is_success, admitted.text
            it = container(workload)
            assert "command" not in it, "it would replace the image's init"
            environment = {variable["name"]: value(variable) for variable in it["env"]}
            if "OCTAVO_CATALOGUE" in environment:
                environment["OCTAVO_CATALOGUE"] = mount(pod["spec"], Path(environment["OCTAVO_CATALOGUE"]))
            containers[it["name"]] = it["args"], environment
        return containers


@pytest.mark.slow
def test_the_installed_chart_translates_a_book_over_sasl_tls_and_s3_with_a_login_per_service(tmp_path, database, ports):
    logins = servers.create_logins(database)
    with servers.secured_kafka(tmp_path) as broker, servers.s3_server(tmp_path) as bucket, closing(RunPod()) as runpod:
        settings = LEAST["settings"] | broker | bucket | {"OCTAVO_RUNPOD_URL": "", "OCTAVO_DOCUMENT_MAX_BYTES": 10**8}
        keys = {name: settings.pop(name) for name in list(settings) if "_KEY" in name or "PASSWORD" in name}
        keys |= {"GPU_TOKEN": KEY} | {
            f"OCTAVO_{it}_KEY": secrets.token_hex() for it in ("ADMIN", "SECRET", "RUNPOD_API")
        }
        scaled = {"autoscaling": {"enabled": True}}
        values = LEAST | {"settings": settings, "catalogue": catalogue_of(runpod.url)}
        values |= {"services": {"api": scaled, "pipeline": scaled, "worker": {"enabled": True}}}
        values |= {"ingress": {"tlsSecret": "tls", "className": "edge"}, "certificates": {"secret": "certificates"}}
        containers = install(tmp_path, values, {"octavo-database": logins, "octavo-keys": keys})

        run_to_end(*containers.pop("migrate"))
        assert set(containers) == set(SERVICES)
        del containers["worker"]  # it would download its model; Compose's test runs the same command
        containers["pipeline"][1]["OCTAVO_WORKER_URL"] = f"http://{LOOPBACK}:{ports['worker']}/v2/local"
        with services(containers, ports, tmp_path) as customer:
            book = customer.book(3)
            charged = Decimal(book.translate()["charged"])
            assert book.delivered() == [1, 2, 3]
            assert charged == sum(map(len, book.paragraphs)) * Decimal(20) / 10**6
            eventually(lambda: customer.wallet["balance"] == 100 - charged, "the charges")
            assert all(httpx.get(f"http://{LOOPBACK}:{ports[name]}/healthz").is_success for name in containers)
            operator = customer.stack.admin
            checks = eventually(lambda: (run := operator.post("/v1/admin/reconcile").json())["state"] == "done" and run)
            assert [check for check in checks["checks"] if check["error"]] == []
            eventually(lambda: operator.post("/v1/admin/audit").json()["breaches"] == [], "a clean audit")
            # Analytics has another Kafka client, and could get its figures from PostgreSQL without it.
            metrics = f"http://{LOOPBACK}:{ports['analytics']}/metrics"
            eventually(lambda: 'handled_total{topic="book.events"}' in httpx.get(metrics).text, "analytics to consume")
        assert [name for name in containers if "InsufficientPrivilege" in (tmp_path / f"{name}.log").read_text()] == []

        with psycopg.connect(logins["api"]) as api, pytest.raises(psycopg.errors.InsufficientPrivilege):
            api.execute("DELETE FROM billing.wallets")
        intruder = {name.removeprefix("OCTAVO_").lower(): value for name, value in broker.items()}
        with pytest.raises(KafkaException):
            AdminClient(connection(KafkaSettings(**intruder | {"kafka_sasl_password": "wrong"}))).list_topics(timeout=1)


def compose_model(folder, *overrides, additions=None):
    shutil.copytree(ROOT / "deploy/compose", folder / "compose", ignore=shutil.ignore_patterns("*.env", "*.toml"))
    subprocess.run([folder / "compose/make-env"], check=True)
    for name, text in (additions or {}).items():
        with (folder / "compose" / name).open("a") as file:
            file.write(text)
    files = [argument for file in ("compose.yaml", *overrides) for argument in ("--file", file)]
    command = [conda_prefix("compose", ["docker-compose=5"]) / "bin/docker-compose", *files, "config", "--format=json"]
    outside = {name: value for name, value in image_environment().items() if not name.startswith("OCTAVO_")}
    return json.loads(subprocess.check_output(command, cwd=folder / "compose", env=outside))["services"]


WITH_CATALOGUE = {".env": "OCTAVO_CATALOGUE=catalogue.toml\n", "engines.env": f"GPU_TOKEN={KEY}\n"}


def test_compose_mounts_the_catalogue_and_gives_its_keys_to_the_pipeline_alone(tmp_path):
    model = compose_model(tmp_path, additions=WITH_CATALOGUE)
    for name in SERVICES:
        [mounted] = [
            it for it in model[name]["volumes"] if it["target"] == model[name]["environment"]["OCTAVO_CATALOGUE"]
        ]
        assert (mounted["source"], mounted["read_only"]) == (str(tmp_path / "compose/catalogue.toml"), True)
    assert [name for name in model if "GPU_TOKEN" in model[name]["environment"]] == ["pipeline"]
    assert "OCTAVO_RUNPOD_API_KEY" in model["pipeline"]["environment"]


@pytest.mark.slow
@pytest.mark.parametrize("with_catalogue", [False, True])
@pytest.mark.soak
def test_the_compose_file_s_commands_translate_a_book_with_the_real_model(tmp_path, database, ports, with_catalogue):
    (tmp_path / "catalogue.toml").write_text(
        'engines.here.kind = "local"\ntiers.free = {price = 0, translate = ["here"]}'
    )
    model = compose_model(tmp_path, additions=WITH_CATALOGUE if with_catalogue else None)
    assert set(model) == {*SERVICES, "migrate", "kafka", "postgres"}
    with psycopg.connect(database, autocommit=True) as server:
        server.execute("CREATE DATABASE octavo")
        server.execute(
            f"CREATE ROLE compose LOGIN SUPERUSER PASSWORD '{model['postgres']['environment']['POSTGRES_PASSWORD']}'"
        )
    here = {
        "//octavo:": "//compose:",
        "postgres:5432": f"{LOOPBACK}:{urlsplit(database).port}",
        "kafka:9092": f"{LOOPBACK}:{ports['kafka']}",
        "//:9092": f"//{LOOPBACK}:{ports['kafka']}",
        "127.0.0.1:9093": f"{LOOPBACK}:{ports['controller']}",
        "worker:8000": f"{LOOPBACK}:{ports['worker']}",
        "/var/lib/kafka/data": "data",
        "/data/blobs": str(tmp_path / "blobs"),
        "/data/cache": str(cache_folder()),
        "/etc/octavo": str(tmp_path),
    }

    def environment(name):
        text = json.dumps(model[name]["environment"])
        for there, local in here.items():
            text = text.replace(there, local)
        return json.loads(text)

    # The image turns its variables into properties in this way.
    properties = {key.removeprefix("KAFKA_").lower().replace("_", "."): it for key, it in environment("kafka").items()}
    with servers.child(kafka.broker(tmp_path / "kafka", ports["kafka"], 0, overrides=properties), tmp_path) as wait:
        wait()
        run_to_end(model["migrate"]["command"], environment("migrate"))
        with services(
            {name: (model[name]["command"], environment(name)) for name in SERVICES}, ports, tmp_path
        ) as customer:
            book = customer.upload(b"The house is very old. The children are playing in the garden.")
            assert (Decimal(book.translate()["charged"]) == 0) == with_catalogue
            assert "Garten" in book.download().decode()
            for name in SERVICES:
                run_to_end(model[name]["healthcheck"]["test"][1:], {"OCTAVO_PORT": str(ports[name])})


def test_the_overrides_that_point_these_tests_at_compose_are_valid(tmp_path):
    with closing(Ports()) as free:
        ports = compose.choose_ports(free, replicas=2)
    overrides = compose.overrides(tmp_path, ports, {"OCTAVO_ADMIN_KEY": "a$b"}, "password")
    (tmp_path / "overrides.yaml").write_text(overrides)
    model = compose_model(tmp_path, tmp_path / "overrides.yaml")
    assert model["pipeline-2"]["command"] == ["octavo", "serve", "pipeline"]
    assert model["pipeline-2"]["environment"]["OCTAVO_PORT"] == str(ports["pipeline-2"])
    assert all(it["network_mode"] == "host" and "ports" not in it for it in model.values())


def test_a_stuck_consumer_fails_the_liveness_probe(stack, customer):
    stuck = "import time, octavo_billing.commands as it; it.Commands.handle = lambda *_: time.sleep(3600)"
    settings = {"OCTAVO_STALL_SECONDS": "2", "OCTAVO_SHUTDOWN_SECONDS": "0.1"}
    with stack.replaced("billing", stuck, **settings):
        probe = f"{stack.url_of('billing')}/healthz"
        customer.credit("1")
        eventually(lambda: "wallet.commands" in httpx.get(probe).text, "the probe to name the consumer")
        assert httpx.get(probe).status_code == 503
    eventually(lambda: customer.wallet["balance"] == 101, "its replacement to take over")
