"""Draft a feed file from samples, and try it on them."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from inbox_assets.config.feed import parse_feed
from inbox_assets.config.settings import Settings
from inbox_assets.drafting import grouping
from inbox_assets.drafting.columns import draft_table
from inbox_assets.drafting.draft import Draft
from inbox_assets.drafting.file_names import Naming, draft_naming
from inbox_assets.drafting.formats import draft_format
from inbox_assets.drafting.samples import Sample, read_sample, with_format
from inbox_assets.drafting.trial import Trial, try_sample
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.contract import Request
from inbox_assets.formats.unwrap import unwrap
from inbox_assets.progress import Progress
from inbox_assets.words import printable

_MOST_NOTES = 10


def infer(
    paths: Sequence[Path],
    *,
    settings: Settings,
    locale: str | None,
    today: date,
    progress: Progress,
) -> Draft:
    """`locale` is written into the draft; without it, that of `settings` applies."""
    spoken = locale or settings.locale
    request = Request((), locale=spoken, limits=settings.limits)
    with tempfile.TemporaryDirectory(prefix="inbox-infer-") as scratch:
        found = _read_all(paths, request, Path(scratch), progress)
        samples = found.samples
        names = [sample.file for sample in samples] + found.empty
        naming = draft_naming(names, spoken, today)
        samples.sort(key=lambda sample: (naming.days.get(sample.file, today), sample.file))
        groups = grouping.tables(samples)
        days = frozenset(naming.days.values())
        draft = Draft(
            origin=f"{len(set(names))} samples" if len(set(names)) > 1 else f'"{names[0]}"',
            start=min(days, default=today),
            locale=locale,
            tables={name: draft_table(group, spoken, days) for name, group in groups.items()},
        )
        for name, group in groups.items():
            rest = [s.member for n, own in groups.items() if n != name for s in own if s.member]
            if name or (found.other_members and any(sample.member for sample in group)):
                place = draft.tables[name].place if name else draft.format
                place["member"] = grouping.member_pattern(group, rest + found.other_members)
        _files(draft, naming)
        draft_format(draft, samples)
        problems = [f"Left out: {finding}" for finding in found.refusals]
        for name, group in groups.items():
            problems += _try(draft, name, group, settings)
    for problem in problems[:_MOST_NOTES]:
        draft.note("", problem)
    if len(problems) > _MOST_NOTES:
        draft.note("", f"{len(problems) - _MOST_NOTES} more such faults are not listed.")
    return draft


@dataclass
class _Found:
    samples: list[Sample] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    """Files with neither columns nor rows. Only their names say something."""
    refusals: list[Finding] = field(default_factory=list)
    other_members: list[str] = field(default_factory=list)

    def leave_out(self, file: str, member: str | None, finding: Finding) -> None:
        place = f"{file}/{member}" if member else file
        self.refusals.append(replace(finding, file=printable(place)))
        self.other_members += [member] if member else []


def _read_all(paths: Sequence[Path], request: Request, scratch: Path, progress: Progress) -> _Found:
    found = _Found()
    for index, path in enumerate(paths):
        progress.update("Reading", index, len(paths))
        try:
            members = unwrap(path, request, scratch / str(index))
        except BadFile as error:
            found.leave_out(path.name, None, error.finding)
            continue
        for member in members:
            try:
                sample = read_sample(member.path, path.name, member.name, request)
            except BadFile as error:
                found.leave_out(path.name, member.name, error.finding)
                continue
            found.samples.append(sample)
    samples = _at_one_record(found.samples, request)
    found.samples = [sample for sample in samples if sample.columns]
    found.empty = [sample.file for sample in samples if not sample.columns]
    if not found.samples:
        first = next(iter(found.refusals), Finding("no_header", "Give a sample that has rows."))
        raise BadFile(first.code, f"No sample could be read. {first}")
    for stray in grouping.strays(found.samples):
        found.samples.remove(stray)
        finding = Finding("stray", "It has none of the other samples' columns.")
        found.leave_out(stray.file, stray.member, finding)
    return found


def _at_one_record(samples: list[Sample], request: Request) -> list[Sample]:
    """A tree with one record or none does not show what repeats; the fullest sample does."""
    trees = [sample for sample in samples if "record" in sample.detected]
    if not trees:
        return samples
    fullest = max(trees, key=lambda sample: (sample.rows, sample.detected["record"] != "$"))
    record = fullest.detected["record"]
    there = with_format(request, record=record)

    def again(sample: Sample) -> Sample:
        if sample.rows <= 1 and sample.detected.get("record", record) != record:
            with suppress(BadFile):
                return read_sample(sample.path, sample.file, sample.member, there)
        return sample

    return list(map(again, samples))


def _files(draft: Draft, naming: Naming) -> None:
    draft.files |= naming.files
    for note in naming.notes:
        draft.note("files", note)
    if not naming.days:
        columns = [column for table in draft.tables.values() for column in table.columns]
        dated = [c.name for c in columns if c.keys["type"] in ("date", "timestamp")]
        note = "No day was found in all the names, so a file belongs to the day of its arrival."
        if dated:
            note += f" To give each row its own day, set `day_from: {dated[0]}`, and `start`."
        draft.note("files", note)


def _try(draft: Draft, name: str, group: list[Sample], settings: Settings) -> list[str]:
    """What would still go wrong. A column that no name can single out is left undeclared."""
    table = draft.tables[name]
    feed = parse_feed(draft.text, "draft", Path(), settings, "this file")
    problems: list[str] = []
    for sample in group:
        trial = try_sample(feed, name, sample.path)
        refusal = trial.refusal
        if refusal and len(table.columns) > 1 and _is_nameless(refusal, sample):
            table.columns = [column for column in table.columns if column.name != refusal.column]
            table.notes.append(
                f'"{refusal.column}" has no header of its own, so it is kept in `_extra` only.'
            )
            return _try(draft, name, group, settings)
        problems += _problems(trial, sample)
    return problems


def _is_nameless(refusal: Finding, sample: Sample) -> bool:
    made_up = refusal.code == "missing_column" and re.search(r"_\d+$", refusal.column or "")
    has_header = sample.detected.get("header") != "false"
    return has_header and bool(made_up or refusal.code == "duplicate_column")


def _problems(trial: Trial, sample: Sample) -> list[str]:
    file = f"{sample.file}/{sample.member}" if sample.member else sample.file
    if trial.refusal:
        return [f"This sample would be quarantined: {replace(trial.refusal, file=file)}"]
    problems = [
        f"{count} {'row' if count == 1 else 'rows'} would be rejected, from "
        f"{replace(finding, file=file)}"
        for finding, count in trial.rejected
    ]
    if trial.rows < sample.rows:
        problems.append(f"{file} has {sample.rows} rows, but this draft reads {trial.rows}.")
    return problems
