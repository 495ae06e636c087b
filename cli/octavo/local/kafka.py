"""Apache Kafka as one KRaft node, run from its jars."""

import os
import shutil
import ssl
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from octavo.errors import OctavoError
from octavo.local import child_processes
from octavo.local.ports import LOOPBACK, listening
from octavo.local.supervisor import Child, tail
from octavo.output import say
from octavo_programs import DownloadFailed, cache_folder, cached, conda_prefix
from octavo_programs.java import find_java

_POM = Path(__file__).with_name("pom.xml")
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_CLUSTER_ID = "b2N0YXZvLWxvY2FsLTAwMQ"
_TIMER_SLACK_NANOSECONDS = 50_000_000
# A quick start and a small footprint matter more here than the last of a warmed-up broker's speed.
_JVM = (
    *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:TrimNativeHeapInterval=20000"),  # from Java 17.0.9
    *("-Xms16m", "-Xmn5m", "-Xmx512m", "-Xss512k", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    "-XX:CompileThresholdScaling=0.2",  # or what answers the idle heartbeats is interpreted, and compiled bit by bit
    *(
        "-XX:MinHeapFreeRatio=10",
        "-XX:MaxHeapFreeRatio=20",
        "-XX:-ShrinkHeapInSteps",
        "-XX:CICompilerCount=1",
        "-XX:-UsePerfData",
        "-XX:+ExitOnOutOfMemoryError",
    ),
)
# Log4j's plain logger, since its usual one is a thousand classes.
_LOGGING = (
    "-Dlog4j.provider=org.apache.logging.log4j.simple.internal.SimpleProvider",
    "-Dorg.apache.logging.log4j.simplelog.level=INFO",
    "-Dorg.apache.logging.log4j.simplelog.showdatetime=true",
)
_PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.dedupe.buffer.size": "1048577",  # the least that it takes
    "num.io.threads": "2",
    "num.network.threads": "1",
    "background.threads": "2",
    "group.coordinator.threads": "1",
    "log.cleaner.io.buffer.size": "65536",
    "metric.reporters": "",
    "metadata.max.idle.interval.ms": "0",
    # After a crash the broker may register again only when its earlier session has run out.
    "broker.heartbeat.interval.ms": "1500",
    "broker.session.timeout.ms": "4000",
}


def _trust_options(java: Path, folder: Path) -> str:
    """A downloaded Java knows only public authorities, and not that of a company's proxy, which the system trusts."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    bundle = ssl.get_default_verify_paths().cafile
    if not bundle or not java.is_relative_to(cache_folder()):
        return ""
    with warnings.catch_warnings(action="ignore"):  # about old authorities' serial numbers
        authorities = x509.load_pem_x509_certificates(Path(bundle).read_bytes())
    named = [pkcs12.PKCS12Certificate(it, b"%d" % number) for number, it in enumerate(authorities)]
    (folder / "trust.p12").write_bytes(pkcs12.serialize_java_truststore(named, NoEncryption()))
    return "-Djavax.net.ssl.trustStore=trust.p12"


def fetch_jars(java: Path) -> Path:
    def fill(folder: Path) -> None:
        maven = shutil.which("mvn") or conda_prefix("maven", ["maven", "openjdk=21"]) / "bin/mvn"
        say("Downloading Apache Kafka from Maven Central (first use only)")
        shutil.copyfile(_POM, folder / "pom.xml")
        log = folder / "maven.log"
        options = f"{_trust_options(java, folder)} {os.environ.get('MAVEN_OPTS', '')}"
        with log.open("wb") as output:
            process = child_processes.spawn(
                [maven, "--batch-mode", "--update-snapshots", _COPY_DEPENDENCIES, "-DoutputDirectory=jars"],
                cwd=folder,
                env=os.environ | {"JAVA_HOME": str(java.parent.parent), "MAVEN_OPTS": options},
                stdout=output,
                stderr=output,
            )
        try:
            report_at = time.monotonic() + 5
            while not child_processes.ended(process):
                time.sleep(0.2)
                if time.monotonic() > report_at:
                    report_at += 5
                    say(f"  {log.read_bytes().count(b'Downloaded from')} files so far")
        finally:
            failed = child_processes.reap(process)
        if failed:
            raise DownloadFailed(
                f"Maven could not download Kafka:\n{tail(log, 10)}\n"
                "Check the network; a proxy or mirror goes in ~/.m2/settings.xml. Then try again. "
                "Or set OCTAVO_KAFKA to a broker that you run."
            )

    return cached("kafka", _POM.read_text(), fill) / "jars"


def _set_scheduling() -> None:
    """Thirty of its threads wake on timers, which costs far less when Linux may let them wake together.

    As batch work, those that answer requests do not interrupt a busy service a thousand times a second.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/timerslack_ns").write_text(str(_TIMER_SLACK_NANOSECONDS))
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def broker(
    folder: Path,
    port: int,
    controller_port: int,
    *,
    on_empty: Callable[[], None] = lambda: None,
    overrides: Mapping[str, str] | None = None,
) -> Child:
    """`on_empty` is called whenever the broker is about to start with no data, and so with no topics."""
    java = find_java()
    jvm = [str(java), *_JVM, *_LOGGING, "-cp", f"{fetch_jars(java)}/*"]
    properties = _PROPERTIES | {
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller_port}",
        "listeners": f"CLIENTS://{LOOPBACK}:{port},CONTROLLER://{LOOPBACK}:{controller_port}",
        "advertised.listeners": f"CLIENTS://{LOOPBACK}:{port}",
        "inter.broker.listener.name": "CLIENTS",
        "listener.security.protocol.map": "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT",
        **(overrides or {}),
    }

    def prepare() -> None:
        folder.mkdir(exist_ok=True)
        (folder / "server.properties").write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        if (folder / "data/meta.properties").exists():
            return
        shutil.rmtree(folder / "data", ignore_errors=True)
        log = folder / "format.log"
        with log.open("wb") as output:
            command = [*jvm, "kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", "server.properties"]
            if child_processes.run(command, cwd=folder, stdout=output, stderr=output):
                raise OctavoError(f"Kafka could not prepare {folder}:\n{tail(log)}")
        on_empty()

    command = [*jvm, "kafka.Kafka", "server.properties"]
    return Child(
        "kafka",
        command,
        lambda: listening(port),
        {"cwd": folder, "env": os.environ | {"MALLOC_ARENA_MAX": "1"}, "preexec_fn": _set_scheduling},
        before_start=prepare,
    )
