"""Real servers on loopback, set up as a production deployment would find them."""

import json
import secrets
import ssl
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import httpx
import psycopg
from botocore.config import Config

from octavo.local import child_processes, kafka, postgres
from octavo.local.ports import LOOPBACK, Ports
from octavo.local.supervisor import tail
from octavo_programs import conda_prefix
from tests.deployment.certificates import self_signed

CHART = Path(__file__).parents[2] / "deploy/helm"


@contextmanager
def running(command, log, ready, **options):
    with log.open("ab") as output:
        process = child_processes.spawn(command, stdout=output, stderr=subprocess.STDOUT, **options)

    def wait():
        deadline, error = time.monotonic() + 180, None
        while process.poll() is None and time.monotonic() < deadline:
            try:
                if ready():
                    return
            except Exception as failure:
                error = failure
            time.sleep(0.1)
        raise AssertionError(f"{log.stem} did not start ({error!r}):\n{tail(log, 30)}")

    try:
        yield wait
    finally:
        process.send_signal(options.get("stop", 9))
        child_processes.reap(process, 10)


def child(it, folder, **options):
    it.before_start()
    return running(it.command, folder / f"{it.name}.log", it.ready, **it.options, **options)


@contextmanager
def postgres_server(folder):
    """Yields the superuser's URL. The server holds no role or database of Octavo's."""
    with closing(Ports()) as ports:
        port, password = ports.choose(), secrets.token_hex()
        server = postgres.server(folder / "postgres", port, password)
        url = postgres.url(port, password, "postgres")
        server.ready = lambda: psycopg.connect(url).close() is None
        with child(server, folder, stop=server.stop) as wait:
            wait()
            yield url


def create_logins(server_url):
    """Runs the chart's roles.sql as the manual says, and gives each login's URL."""
    variables = ["-v", f"server={LOOPBACK}:{urlsplit(server_url).port}", "-v", "sslmode=prefer"]
    psql = [postgres.find_programs() / "psql", server_url, *variables, "-f", CHART / "roles.sql"]
    return dict(line.split("=", 1) for line in subprocess.check_output(psql, text=True).split())


@contextmanager
def secured_kafka(folder):
    """A broker that takes only SASL over TLS. Yields Octavo's settings for it."""
    certificate, key = self_signed(folder / "kafka-tls")
    keystore = folder / "keystore.pem"
    keystore.write_text(key.read_text() + certificate.read_text())
    password = secrets.token_hex()
    login = f'username="octavo" password="{password}" user_octavo="{password}"'
    overrides = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {login};"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificate,
    }
    with closing(Ports()) as ports:
        port = ports.choose()
        with child(kafka.broker(folder / "kafka", port, ports.choose(), overrides=overrides), folder) as wait:
            wait()
            yield {
                "OCTAVO_KAFKA": f"{LOOPBACK}:{port}",
                "OCTAVO_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
                "OCTAVO_KAFKA_CA_FILE": str(certificate),
                "OCTAVO_KAFKA_SASL_USERNAME": "octavo",
                "OCTAVO_KAFKA_SASL_PASSWORD": password,
            }


@contextmanager
def s3_server(folder):
    """SeaweedFS with one bucket. Yields Octavo's settings for it."""
    weed = conda_prefix("seaweedfs", ["seaweedfs=4.18"]) / "bin/weed"
    key, secret = "octavo", secrets.token_hex()
    identity = {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    with closing(Ports()) as ports:
        parts = ("master", "volume", "filer", "s3")
        flags = {f"{part}.port{suffix}": ports.choose() for part in parts for suffix in ("", ".grpc")}
        flags |= {"dir": folder, "ip": LOOPBACK, "ip.bind": LOOPBACK, "s3": "true", "s3.config": folder / "s3.json"}
        flags |= {"master.peers": "none", "master.telemetry": "false", "s3.port.iceberg": 0}
        flags |= {"master.volumeSizeLimitMB": 64, "volume.max": 20, "volume.minFreeSpace": "100MiB"}
        url = f"http://{LOOPBACK}:{flags['s3.port']}"
        s3 = boto3.Session(key, secret, region_name="us-east-1").client(
            "s3", endpoint_url=url, config=Config(retries={"max_attempts": 0})
        )

        def ready():
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket="books")
            return s3.put_object(Bucket="books", Key="ready", Body=b"x" * 10_000)

        command = [weed, "server", *(f"-{flag}={value}" for flag, value in flags.items())]
        with running(command, folder / "seaweedfs.log", ready, cwd=folder) as wait:
            wait()
            yield {
                "OCTAVO_S3_URL": url,
                "OCTAVO_S3_BUCKET": "books",
                "OCTAVO_S3_REGION": "us-east-1",
                "OCTAVO_S3_ACCESS_KEY_ID": key,
                "OCTAVO_S3_SECRET_ACCESS_KEY": secret,
            }


def kubernetes_programs():
    return conda_prefix("kubernetes", ["kubernetes-helm=4", "kubernetes-server=1.34", "etcd"]) / "bin"


@contextmanager
def kubernetes(folder):
    """An API server with no nodes: it checks and stores everything, and runs nothing. Yields a client and a kubeconfig."""
    programs, token = kubernetes_programs(), secrets.token_hex()
    certificate, key = self_signed(folder / "kubernetes-tls")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    with closing(Ports()) as ports:
        store, peers, port = (
            f"http://{LOOPBACK}:{ports.choose()}",
            f"http://{LOOPBACK}:{ports.choose()}",
            ports.choose(),
        )
        etcd = {"data-dir": folder / "etcd", "listen-client-urls": store, "advertise-client-urls": store}
        etcd |= {"listen-peer-urls": peers, "initial-advertise-peer-urls": peers, "initial-cluster": f"default={peers}"}
        server = {
            "etcd-servers": store,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.96.0.0/24",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-account-issuer": "octavo-tests",
        }
        url = f"https://{LOOPBACK}:{port}"
        config = {
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(certificate)}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(config))
        trust = ssl.create_default_context(cafile=certificate)
        api = httpx.Client(base_url=url, verify=trust, headers={"Authorization": f"Bearer {token}"}, timeout=60)

        def program(name, flags):
            command = [programs / name, *(f"--{flag}={value}" for flag, value in flags.items())]
            return running(command, folder / f"{name}.log", lambda: api.get("/readyz").is_success)

        with closing(api), program("etcd", etcd), program("kube-apiserver", server) as wait:
            wait()
            yield api, folder / "kubeconfig"
