"""The problems that a renamed, moved or deleted feed file leaves behind."""

import os
from collections.abc import Iterator

from inbox_assets.health import passes
from inbox_assets.health.problem import Kind, Problem
from inbox_assets.home.former import former_feeds
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.project import Project
from inbox_assets.intake.naming import is_litter
from inbox_assets.words import listed, printable


def problems(inbox: Inbox, project: Project) -> Iterator[Problem]:
    root = inbox.home.root
    for name, former in former_feeds(inbox).items():
        yield from passes.interrupted(inbox, name)
        if former.retired:
            continue
        below = next(root.glob(f"feeds/*/**/{name}.y*ml"), None)
        steps = [
            *([f"Subfolders are not read: move {inbox.relative(below)} up"] if below else ()),
            f"If it has another name now: inbox-assets rename {name} NEW_NAME",
            f"If it has ended: inbox-assets retire {name}",
        ]
        message = f"feeds/{name}.yaml is gone, so nothing collects its files. Its tables stay."
        yield Problem(Kind.ORPHAN, name, "", message, "\n".join(steps), page="")
    described = inbox.home.feed_files()
    for folder in sorted(root.glob("data/*/gelen")):
        name = folder.parent.name
        if name in described or folder in project.folders:
            continue
        if files := sorted(printable(each) for each in os.listdir(folder) if not is_litter(each)):
            message = (
                f"No feed collects from {printable(inbox.relative(folder))}: {listed(files, 3)}."
            )
            advice = "Move them to a feed's inbox, or name this folder as its `source.path`"
            yield Problem(Kind.UNWATCHED, printable(name), "", message, advice, page="")
