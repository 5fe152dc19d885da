import secrets
import subprocess

import pytest

from stance_services.cluster.broker import Broker, free_port
from tests.cluster.rig import PASSWORD, Rig


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """Apache Kafka, in plain text at `address` and with SASL over TLS at `secure_address`."""
    folder = tmp_path_factory.mktemp("kafka")
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout key.pem -out ca.pem"
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "ca.pem").read_text())
    port, login = free_port(), "org.apache.kafka.common.security"
    broker = Broker(
        folder,
        listeners={"SASL_SSL": port},
        properties={
            "group.min.session.timeout.ms": 1_000,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "both.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{login}.plain.PlainLoginModule required user_ada="{PASSWORD}";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                f"{login}.scram.ScramLoginModule required;"
            ),
        },
    )
    broker.secure_address, broker.ca = f"127.0.0.1:{port}", folder / "ca.pem"
    broker.start("--add-scram", f"SCRAM-SHA-512=[name=ada,password={PASSWORD}]")
    yield broker
    broker.stop()


@pytest.fixture
def rig(kafka, tmp_path):
    """Topics and a Redis server of this test's own."""
    with Rig(kafka.address, f"test-{secrets.token_hex(4)}", tmp_path).running() as rig:
        yield rig
        rig.print_logs()
