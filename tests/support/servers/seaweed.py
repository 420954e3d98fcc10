"""SeaweedFS as an S3 server that binds and advertises loopback only."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.servers.process import HOST, free_ports, running, wait_until
from tests.support.servers.site import PASSWORD, PASSWORD_ENV, new_name

ACCESS_KEY = "partner"
ACCESS_KEY_ENV = "PARTNER_ACCESS_KEY"


@dataclass
class BucketSite:
    keys: dict
    ports: list
    client: object

    def put(self, name, content, modified=None):
        self.client.put_object(Bucket="out", Key=f"{self.keys['path']}/{name}", Body=content)

    def remove(self, name):
        self.client.delete_object(Bucket="out", Key=f"{self.keys['path']}/{name}")


@contextmanager
def seaweed(directory, program):
    services = [
        f"{s}.port{kind}" for s in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = free_ports(len(services))
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": PASSWORD}]
    identity = {"name": "partner", "credentials": credentials, "actions": ["Admin"]}
    (directory / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = f"""
        -ip={HOST} -ip.bind={HOST} -master.telemetry=false -dir={directory} -master.peers=none
        -master.volumeSizeLimitMB=64 -volume.max=20 -volume.minFreeSpace=0
        -s3 -s3.config={directory}/s3.json -s3.port.iceberg=0
        -s3.localSocket={directory}/s3.sock -filer.localSocket={directory}/filer.sock
    """.split()
    options += [f"-{service}={port}" for service, port in zip(services, ports, strict=True)]
    endpoint = f"http://{HOST}:{ports[0]}"
    client = boto3.session.Session().client(
        "s3",
        endpoint_url=endpoint,
        region_name="us-east-1",
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=PASSWORD,
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )

    def stores():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="out")
            return client.put_object(Bucket="out", Key="ready", Body=b"yes")
        except (BotoCoreError, ClientError):
            return False

    keys = {"type": "s3", "bucket": "out", "endpoint": endpoint}
    keys |= {"access_key_env": ACCESS_KEY_ENV, "secret_key_env": PASSWORD_ENV}
    with running([program("weed"), "server", *options], ports[0], directory):
        wait_until(stores, "SeaweedFS to store an object")
        yield lambda: BucketSite(keys | {"path": new_name()}, [ports[0]], client)
