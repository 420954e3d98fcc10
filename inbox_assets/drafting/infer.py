"""Draft a feed file from samples, and try it on them."""

import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePosixPath

from inbox_assets.config.base import fold
from inbox_assets.config.feed import parse_feed
from inbox_assets.config.format import Format
from inbox_assets.config.settings import Settings
from inbox_assets.drafting import words
from inbox_assets.drafting.columns import draft_table
from inbox_assets.drafting.draft import Draft
from inbox_assets.drafting.file_names import Naming, draft_naming
from inbox_assets.drafting.formats import draft_format
from inbox_assets.drafting.samples import Sample, read_sample
from inbox_assets.drafting.trial import Trial, try_sample
from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Request
from inbox_assets.formats.unwrap import unwrap
from inbox_assets.model import Finding, printable

Source = tuple[Sample, Path]
_MOST_NOTES = 10


def infer(
    paths: Sequence[Path],
    *,
    settings: Settings,
    locale: str | None,
    today: date,
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Draft:
    """`locale` is written into the draft; without it, that of `settings` applies."""
    spoken = locale or settings.locale
    request = Request((), locale=spoken, limits=settings.limits)
    with tempfile.TemporaryDirectory(prefix="inbox-infer-") as scratch:
        sources, refusals = _read_all(track(paths), request, Path(scratch))
        if not sources:
            first = refusals[0]
            raise BadFile(first.code, first.message, line=first.line, file=first.file)
        names = [sample.file for sample, _ in sources]
        naming = draft_naming(names, spoken, today)
        sources.sort(key=lambda source: (naming.days.get(source[0].file, today), source[0].file))
        groups = _tables(sources)
        days = frozenset(naming.days.values())
        draft = Draft(
            origin=f"{len(set(names))} samples" if len(set(names)) > 1 else f'"{names[0]}"',
            start=min(days, default=today),
            locale=locale,
            tables={
                name: draft_table([sample for sample, _ in group], spoken, days)
                for name, group in groups.items()
            },
        )
        for name, group in groups.items():
            if name:
                draft.tables[name].place["member"] = _member_pattern(group)
        _files(draft, naming)
        draft_format(draft, [sample for sample, _ in sources])
        problems = [f"Left out, as it cannot be read: {finding}" for finding in refusals]
        for name, group in groups.items():
            problems += _try(draft, name, group, settings)
    for problem in problems[:_MOST_NOTES]:
        draft.note("", problem)
    if len(problems) > _MOST_NOTES:
        draft.note("", f"{len(problems) - _MOST_NOTES} more such faults are not listed.")
    return draft


def _read_all(
    paths: Iterable[Path], request: Request, scratch: Path
) -> tuple[list[Source], list[Finding]]:
    sources, refusals = [], []
    for index, path in enumerate(paths):
        name = printable(path.name)
        try:
            members = unwrap(
                path,
                format=Format(),
                limits=request.limits,
                root=Path(),
                scratch=scratch / str(index),
                locale=request.locale,
            )
        except BadFile as error:
            refusals.append(replace(error.finding, file=name))
            continue
        for member in members:
            try:
                sample = read_sample(member.path, path.name, member.name, request)
                if not sample.columns:
                    raise BadFile("no_header", "It has no columns. Give a sample with rows.")
                sources.append((sample, member.path))
            except BadFile as error:
                place = f"{name}/{printable(member.name)}" if member.name else name
                refusals.append(replace(error.finding, file=place))
    return sources, refusals


def _tables(sources: list[Source]) -> dict[str, list[Source]]:
    """Members of one archive are several tables where their columns mostly differ."""
    groups: list[list[Source]] = []
    for source in sources:
        for group in groups:
            if _same_table(source[0], group[-1][0]):
                group.append(source)
                break
        else:
            groups.append([source])
    files = [name for group in groups for name in {sample.file for sample, _ in group}]
    if len(files) == len(set(files)) or not all(sample.member for sample, _ in sources):
        return {"": sources}
    tables: dict[str, list[Source]] = {}
    for group in groups:
        stem = re.sub(r"[^A-Za-z]+", " ", " ".join(words.words(_stem(group[0][0]))))
        tables[words.sql_name(stem, tables, "table")] = group
    return tables


def _stem(sample: Sample) -> str:
    return PurePosixPath(sample.member or "").stem


def _same_table(one: Sample, other: Sample) -> bool:
    first, second = ({fold(name) for name in sample.columns} for sample in (one, other))
    if one.file != other.file and re.sub(r"\d", "", _stem(one)) == re.sub(r"\d", "", _stem(other)):
        return True
    return len(first & second) * 4 >= len(first | second) * 3


def _member_pattern(group: list[Source]) -> str:
    names = {PurePosixPath(sample.member or "").name for sample, _ in group}
    patterns = sorted({re.sub(r"\d+", r"\\d+", re.escape(name)) for name in names})
    return f"(?:.*/)?(?:{'|'.join(patterns)})" if len(patterns) > 1 else f"(?:.*/)?{patterns[0]}"


def _files(draft: Draft, naming: Naming) -> None:
    draft.files |= naming.files
    for note in naming.notes:
        draft.note("files", note)
    if not naming.days:
        columns = [column for table in draft.tables.values() for column in table.columns]
        dated = [c.name for c in columns if c.keys["type"] in ("date", "timestamp")]
        note = "The names hold no day, so a file belongs to the day on which it arrives."
        if dated:
            note += f" To give each row its own day, set `day_from: {dated[0]}`, and `start`."
        draft.note("files", note)


def _try(draft: Draft, name: str, group: list[Source], settings: Settings) -> list[str]:
    """What would still go wrong. A column that no name can single out is left undeclared."""
    table = draft.tables[name]
    feed = parse_feed(draft.text, "draft", Path(), settings)
    problems: list[str] = []
    for sample, path in group:
        trial = try_sample(feed, feed.tables[name], path)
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
