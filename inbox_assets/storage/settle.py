"""Make a table, mend its head, or bring it to the columns that are declared today."""

from dataclasses import replace
from uuid import uuid4

import pyarrow as pa

from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.journal import SWAP, journalled
from inbox_assets.storage.sweep import sweep_now
from inbox_assets.storage.table import StoredTable
from inbox_assets.warehouse.edit import Edit
from inbox_assets.warehouse.reshape import fitting
from inbox_assets.warehouse.store import COLUMNS, HEAD, Folder, file_name, head_file, no_rows


def settle(
    inbox: Inbox, owner: str, name: str, declared: pa.Schema, *, narrow: bool = False
) -> StoredTable:
    """The caller holds the lock. `narrow` looks again whether a widened table still has to be."""
    table = StoredTable(inbox, owner, name)
    mend(inbox, table, declared)
    if not (fits := table.folder.fits(declared)) or narrow:
        stored = {f.name: table.folder.schema(f.name) for f in table.sound()}
        wanted = fitting(table.folder, stored, declared)
        if not all(map(wanted.equals, (table.folder.schema(), *stored.values()))):
            _rewrite(inbox, table, wanted)
    # A lost file may be put back with columns that were lost with it.
    if not fits and not table.lost():
        table.folder.note_fit(declared)
    return table


def mend(inbox: Inbox, table: StoredTable, declared: pa.Schema | None = None) -> None:
    """Write its head and its columns, where they are not as they should be."""
    folder = table.folder
    if not folder.has_head(head := table.head()):
        folder.write(HEAD, head_file(head))
    if not folder.has_columns():
        sound = (folder.schema(file.name) for file in table.sound())
        if columns := next(sound, declared):
            inbox.store.note_reshaped()
            folder.write(COLUMNS, no_rows(columns))


def _rewrite(inbox: Inbox, table: StoredTable, columns: pa.Schema) -> None:
    """Numbers stay and names do not, so a query at that moment is right, or fails."""
    sweep_now(inbox, table.owner)
    draft = Folder(inbox.home.staging(table.owner) / f"{uuid4().hex}{SWAP}")
    draft.write(COLUMNS, no_rows(columns))
    draft.write(HEAD, head_file(table.head()))
    old, new = table.files(), []
    for file in old:
        path, size = draft.path / file_name(file.day, file.number), None
        if not table.is_lost(file):
            Edit(added=[table.stored([file]).batches]).stage(columns, path)
            size = path.stat().st_size
        new.append(replace(file, name=path.name, size=size))
    inbox.store.note_reshaped()
    with journalled(inbox, table.owner, [(draft.path, table.folder.path)]) as changes:
        changes.put_table_files(new, old)
    inbox.store.note_reshaped()
