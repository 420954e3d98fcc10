"""After any history, with buttons pressed in between, Dagster shows what the tables hold.

`DAGSTER_HISTORIES` says how many are played.
"""

import os
import random
from collections import Counter
from datetime import timedelta

import dagster as dg
import pytest

from inbox_assets.orchestration.launch import Launcher
from inbox_assets.orchestration.look_over import look_over
from tests.simulation import story
from tests.simulation.player import Player
from tests.simulation.writer import history
from tests.support import dagster_view as ui
from tests.support.open_home import OpenHome

HISTORIES = int(os.environ.get("DAGSTER_HISTORIES", "3"))
RARE = {12: "different checks are red in two tables", 22: "a held file's day is pruned"}


@pytest.mark.parametrize("seed", sorted({*range(HISTORIES), *RARE}))
def test_dagster_agrees_with_the_ledger(tmp_path, monkeypatch, seed):
    (feed, steps), chance = history(seed), random.Random(seed)
    with OpenHome(tmp_path / "home") as home, ui.instance_of(home) as instance:
        monkeypatch.setattr("inbox_assets.home.inbox.Clock", lambda: home.clock)
        player = Player(home, feed, tmp_path / "outside")
        operator = Operator(player, instance, chance)
        # Dagster's own clock cannot be set a year ahead.
        for step in (step for step in steps if not isinstance(step, story.YearAhead)):
            player.step(step)
            if not (player.cut_off or player.moved):
                chance.choice([operator.serve] * 3 + [operator.press, operator.wipe, list])()
        player.settle()
        player.step(story.Send([]))
        operator.serve()


class Operator:
    def __init__(self, player, instance, chance):
        self.player, self.home, self.instance, self.chance = player, player.home, instance, chance
        names = [f"{table}_" * bool(table) for table in player.feed.table_names]
        self.tables = [[name + layer for layer in ("ham", "temiz", "ozet")] for name in names]
        self.keys = [f"orders/{layer}" for table in self.tables for layer in table]

    def serve(self):
        """What the sensors do, after which the two must agree."""
        with self.home.open() as (inbox, project):
            launcher = Launcher(inbox, project, self.instance)
            launcher.load(project.feeds["orders"])
            assert not launcher.errors
            look_over(inbox, project, self.instance)
        self.player.follow()
        self.compare_days()
        self.compare_checks()

    def press(self):
        model = self.player.model
        if deliveries := model.loaded:
            day = model.days(self.chance.choice(deliveries))[0]
            days = max(story.START, day - timedelta(days=1)), day + timedelta(days=1)
            ui.press(self.home, self.keys, *days)
            self.player.follow()

    def wipe(self):
        keys = self.chance.sample(["orders/gelen", *self.keys], 2)
        self.instance.wipe_assets([dg.AssetKey(key.split("/")) for key in keys])

    def shown(self, layer):
        """By day that is green: the figures of its latest materialization."""
        key, latest = dg.AssetKey(["orders", layer]), {}
        for record in self.instance.fetch_materializations(key, 10_000, ascending=True).records:
            figures = record.asset_materialization.metadata
            latest[record.partition_key] = {name: each.value for name, each in figures.items()}
        assert latest.keys() == self.instance.get_materialized_partitions(key)
        return {day: figures for day, figures in latest.items() if day not in self.pruned}

    @property
    def pruned(self):
        """Dagster goes on showing what such a day had, the raw rows of a held file too."""
        loaded = {day for d in self.player.model.deliveries.values() for day in d.pruned}
        return {str(day) for day in loaded | self.player.pruned_days}

    def stored(self, layer):
        rows = self.home.query(f"from orders.{layer}")
        return [row for row in rows if str(row["_day"]) not in self.pruned]

    def compare_days(self):
        for ham, temiz, ozet in self.tables:
            for layer in (ham, temiz):
                rows = Counter(str(row["_day"]) for row in self.stored(layer))
                shown = {day: f["rows"] for day, f in self.shown(layer).items() if f["rows"]}
                assert shown == rows, layer
            complete = {day: f["n"] for day, f in self.shown(ozet).items() if f["complete"]}
            assert complete == {str(row["_day"]): row["n"] for row in self.stored(ozet)}

    def compare_checks(self):
        held = [entry for entry in self.player.record.values() if entry.needs_review]
        log, red = self.instance.event_log_storage, set()
        gates = ("schema", "rows", "rejected", "shrink")
        checks = [
            dg.AssetCheckKey(dg.AssetKey(["orders", ham]), gate)
            for ham, *_ in self.tables
            for gate in gates
        ]
        calendar = ui.daily(story.START, self.player.feed.zone)
        for check, state in log.get_asset_check_state([(c, calendar) for c in checks]).items():
            for status, subset in state.subsets.items():
                days = subset.subset_value.get_partition_keys()
                assert status.name in ("SUCCEEDED", "FAILED") or not days, (check, status, days)
                for day in days if status.name == "FAILED" else ():
                    history = log.get_asset_check_execution_history(check, 1000)
                    last = next(r.evaluation for r in history if r.partition == day)
                    red |= {day} if last.severity.name == "ERROR" else set()
        assert red == {str(day) for entry in held for day in entry.days}
        assert ui.last_check(self.home, "nothing_held", ("orders", "gelen")).passed == (not held)
