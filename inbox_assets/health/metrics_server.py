"""Serves the metrics of the last pass. They age if the daemon stops, which a rule can alert on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.parser import text_string_to_metric_families


@contextmanager
def metrics_server(path: Path, host: str, port: int) -> Iterator[None]:
    class LastPass:
        def collect(self) -> Iterable[Metric]:
            return text_string_to_metric_families(path.read_text("utf-8") if path.exists() else "")

    (registry := CollectorRegistry()).register(LastPass())
    with start_http_server(port, host, registry)[0] as server:
        try:
            yield
        finally:
            server.shutdown()
