import pytest

from tests.support.home import SampleHome


class Newcomer(SampleHome):
    """An empty home, whose feed `orders` is drafted by `infer`."""

    def infer(self, samples, *options, code=0):
        for name, content in samples.items():
            self.write(f"samples/{name}", content)
        result = self.cli("infer", self.root / "samples", "--feed", "orders", *options, code=code)
        self.said = result.stderr

    def adopt(self, samples, *options, strays=None):
        """Drafts the feed, then loads its own samples, which must all get through."""
        self.infer(samples | (strays or {}), *options)
        for name, content in samples.items():
            self.drop(name, content)
        self.run()
        assert self.states() == ["finished"] * len(samples)

    @property
    def drafted(self):
        return self.home.feed("orders")

    @property
    def types(self):
        return {column.name: column.type for column in self.drafted.tables[""].columns}

    def rows(self, columns="*", table="temiz"):
        own = "columns(lambda c: c[1] != '_')::text" if columns == "*" else columns
        return self.sql(f"select {own} from orders.{table} order by _day, _part, _file, _line")


@pytest.fixture
def user(tmp_path):
    return Newcomer(tmp_path, feed=False)
