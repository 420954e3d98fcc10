"""Archive or quarantine a delivery. The primary file's rename decides; its companion follows."""

import posixpath

from inbox_assets.handover.server import Server
from inbox_assets.model import Finding, printable
from inbox_assets.sources.contract import Entry
from inbox_assets.sources.places import Stamp, final_name, read_stamp


def finish(server: Server, files: list[Entry], *, valid: bool) -> list[str]:
    """The files' final paths; none where the profile has no place for them."""
    if not (directory := server.places.final(valid=valid)):
        return []
    primary, *companions = files
    now = server.clock.now()
    target = posixpath.join(directory, final_name(primary.name, valid=valid, now=now))
    server.move(primary.path, target)
    stamp = Stamp(primary.name, now, valid)
    return [target, *(_follow(server, companion, target, stamp) for companion in companions)]


def reunite(server: Server, entries: list[Entry]) -> dict[Entry, Finding]:
    """Send each companion whose primary was finished without it the same way."""
    moved = {}
    groups = server.grouping.group(entries)
    alone = [group for group in groups if not group.primaries and len(group.companions) == 1]
    finished = _finished_alone(server) if alone else {}
    for group in alone:
        if group.id in finished:
            [companion] = group.companions
            target = _follow(server, companion, *finished[group.id])
            message = f"An earlier command left it behind. It is now {server.shown(target)}."
            name = printable(companion.name)
            moved[companion] = Finding("companion_moved", message, "warn", file=name)
    return moved


def _follow(server: Server, companion: Entry, primary: str, stamp: Stamp) -> str:
    # The name derives from the primary's, so that two commands that both move it agree.
    directory, seed = posixpath.split(primary)
    name = final_name(companion.name, valid=stamp.valid, now=stamp.moment, seed=seed)
    server.move(companion.path, target := posixpath.join(directory, name))
    return target


def _finished_alone(server: Server) -> dict[str, tuple[str, Stamp]]:
    """By id, the last finished primary that has no companion beside it.

    An id may be sent again, so the files are counted: a primary that is there proves nothing.
    """
    found: list[tuple[str, str, Stamp]] = []
    for valid in (True, False):
        directory = server.places.final(valid=valid)
        primaries: dict[str, list[tuple[str, Stamp]]] = {}
        companions: dict[str, list[Stamp]] = {}
        for entry in server.entries(directory) if directory else ():
            stamp = read_stamp(entry.name)
            if stamp and stamp.valid == valid and (known := server.grouping.identify(stamp.name)):
                if known[0] == "primary":
                    primaries.setdefault(known[1], []).append((entry.path, stamp))
                else:
                    companions.setdefault(known[1], []).append(stamp)
        for key, files in primaries.items():
            if len(files) > len(companions.get(key, ())):
                found += [(key, path, stamp) for path, stamp in files]
    found.sort(key=lambda item: item[2].moment)
    return {key: (path, stamp) for key, path, stamp in found}
