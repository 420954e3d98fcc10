"""Whatever happens in whatever order, the tables equal those of a simple model."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import date

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from inbox_assets.corrections.rollback import roll_back
from inbox_assets.errors import ConfigError
from inbox_assets.privacy import erase
from inbox_assets.privacy.prune import prune_feed
from tests.support.home import SampleHome

PEOPLE = st.sampled_from(["ada", "bora", "cem", "deniz"])
SLOTS = st.tuples(st.sampled_from([2, 3]), st.sampled_from(["ankara", "izmir"]))


@dataclass
class Version:
    rows: list
    kept: bool


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = SampleHome(tempfile.mkdtemp())
        self.home.feed(
            key=["_part", "order_id"], gates={"shrink": {"max": "100%"}}, keep={"tamam": "0s"}
        )
        self.versions, self.sent, self.erased = {}, [], set()

    def teardown(self):
        shutil.rmtree(self.home.root)

    def send(self, slot, rows):
        text = "order_id,customer,amount\n" + "".join(
            f"{n},{who},{amount}\n" for n, (who, amount) in enumerate(rows)
        )
        self.home.deliver(f"orders_{slot[1]}_202603{slot[0]:02}.csv", text)
        versions = self.versions.setdefault(slot, [])
        good = all(amount != "x" or who in self.erased for who, amount in rows)
        if good and rows not in [version.rows for version in versions]:
            versions.append(Version(rows, kept=not self.erased & {who for who, _ in rows}))

    @rule(
        slot=SLOTS, people=st.lists(PEOPLE, min_size=1, max_size=3), bad=st.sampled_from([0, 0, 1])
    )
    def a_new_file_or_a_correction_arrives(self, slot, people, bad):
        rows = [(who, len(self.sent) + 1) for who in people] + [("nobody", "x")] * bad
        self.sent.append((slot, rows))
        self.send(slot, rows)

    @precondition(lambda self: self.sent)
    @rule(index=st.integers(0, 99))
    def a_file_arrives_again(self, index):
        self.send(*self.sent[index % len(self.sent)])

    @precondition(lambda self: any(self.versions.values()))
    @rule(index=st.integers(0, 99))
    def a_part_is_rolled_back(self, index):
        loaded = [slot for slot, versions in self.versions.items() if versions]
        day, part = slot = loaded[index % len(loaded)]
        versions = self.versions[slot]
        possible = len(versions) == 1 or versions[-2].kept
        try:
            with self.home.workspace() as workspace:
                roll_back(workspace, date(2026, 3, day), part=part, version=None, actor="t", why="")
        except ConfigError:
            assert not possible
            return
        assert possible and self.home.load() == []
        versions.pop()

    @rule()
    def all_is_backfilled(self):
        self.home.backfill()

    @rule()
    def the_quarantined_are_replayed(self):
        self.home.replay()

    @rule()
    def the_archive_is_pruned(self):
        with self.home.workspace() as workspace:
            prune_feed(workspace, dry_run=False)
        for version in (v for versions in self.versions.values() for v in versions):
            version.kept = False

    @rule(person=PEOPLE)
    def a_person_is_erased(self, person):
        with self.home.workspace() as workspace:
            reach = erase.find(workspace, "customer", person, [])
            erase.record(workspace, "customer", person, reach, [], unloaded=True, actor="t")
        assert self.home.load() == []
        self.erased.add(person)
        for version in (v for versions in self.versions.values() for v in versions):
            version.kept &= person not in dict(version.rows)

    @invariant()
    def the_tables_are_the_models(self):
        current = {slot: versions[-1].rows for slot, versions in self.versions.items() if versions}
        rows = [
            (*slot, *row) for slot in current for row in current[slot] if row[0] not in self.erased
        ]
        totals = {day: sum(row[3] for row in rows if row[0] == day) for day, _ in current}
        ((temiz, ozet, raw),) = self.home.sql(
            """select
                (select list((day(_day), _part, customer, amount::int)) from orders.temiz),
                (select list((day(_day), coalesce(revenue, 0)::int)) from orders.ozet),
                (select list(customer) from orders.ham)"""
        )
        assert (sorted(temiz or []), sorted(ozet or [])) == (sorted(rows), sorted(totals.items()))
        assert not self.erased & set(raw or [])
        assert self.home.disagreements() == []


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=8, stateful_step_count=25)
