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


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.3)
    return result


class Served:
    def __init__(self, process, port, log):
        self.process, self.port, self.log = process, port, log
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
    with log.open("w") as errors:
        process = home.spawn("serve", "--port", port, stderr=errors)
    server = Served(process, port, log)
    try:
        assert server.url in process.stdout.readline(), log.read_text()
        yield server
    finally:
        kill(server.family())
        process.communicate()
        print(log.read_text()[-5000:])
