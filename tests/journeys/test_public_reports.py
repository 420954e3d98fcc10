"""Seventy real daily reports through one feed file."""

import csv
import shutil
from pathlib import Path

from tests.support import dagster_view as ui
from tests.support.home import SampleHome

EXAMPLE = Path(__file__).parents[2] / "examples" / "jhu_covid.yaml"


def test_every_day_has_its_rows_and_sums_after_one_run(tmp_path, public_data):
    home = SampleHome(tmp_path, feed=False)
    home.write("feeds/covid.yaml", EXAMPLE.read_text())
    shutil.copytree(public_data / "jhu-covid" / "files", tmp_path / "data/covid/gelen")
    home.cli("run")
    with (public_data / "jhu-covid" / "expected.csv").open() as file:
        expected = [(day, *map(int, numbers[-3:])) for day, *numbers in list(csv.reader(file))[1:]]
    query = "select _day::text, places, confirmed, coalesce(deaths, 0) from covid.ozet order by 1"
    assert len(expected) == 70 and home.sql(query) == expected
    assert home.sql("select count(*), count(last_update) from covid.temiz") == [(40_870, 40_870)]
    assert (len(ui.runs(home)), len(ui.materialized(home, "covid", "ozet"))) == (1, 70)
