"""`serve` as a user starts it, on a free port."""

import json
import signal
import socket
import time
import urllib.request
from contextlib import contextmanager, suppress

import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=120, pause=0.3):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(pause)
    return result


class Served:
    def __init__(self, process, port, metrics_port, log):
        self.process, self.metrics_port, self.log = process, metrics_port, log
        self.url = f"http://127.0.0.1:{port}"

    def graphql(self, query):
        body, kind = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with urllib.request.urlopen(
            urllib.request.Request(f"{self.url}/graphql", body, kind)
        ) as reply:
            return json.load(reply)["data"]

    def family(self):
        return family(self.process)


def family(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)


@contextmanager
def served(home):
    port, log = free_port(), home.root.parent / f"serve-{time.monotonic_ns()}.log"
    path = home.root / "inbox.yaml"
    settings = json.loads(path.read_text()) if path.exists() else {}
    home.settings(**settings | {"metrics": {"port": (metrics_port := free_port())}})
    with log.open("w") as errors:
        process = home.spawn("serve", "--port", port, stderr=errors)
    server = Served(process, port, metrics_port, log)
    try:
        assert server.url in process.stdout.readline(), log.read_text()
        yield server
    finally:
        kill(server.family())
        process.communicate()
        print(log.read_text()[-5000:])


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False
