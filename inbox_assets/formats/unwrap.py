"""Takes a delivery out of its gzip, zip and PGP wrappers, in whatever order they were put on."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from inbox_assets.config.limits import Limits
from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Request
from inbox_assets.formats.sniff import sniff
from inbox_assets.words import printable


@dataclass(frozen=True)
class Member:
    name: str | None
    """Its path inside a zip, without a `.gz` or `.pgp` ending; None outside a zip."""
    path: Path


def unwrap(path: Path, request: Request, scratch: Path) -> list[Member]:
    """The files to read, in the archive's order. The caller removes `scratch`, if it was made."""
    if (size := path.stat().st_size) > request.limits.file_size:
        raise request.limits.exceeded("file_size", "The file is larger than")
    unpacker = _Unpacker(request, scratch, size)
    members = list(unpacker.members(Member(None, path), depth=0, signed=False))
    names: set[str | None] = set()
    for member in members:
        if member.name in names:
            raise BadFile(
                "bad_archive",
                f'The archive holds "{printable(member.name or "")}" twice, so its rows could be '
                "doubled. Ask the sender to pack each file once.",
            )
        names.add(member.name)
    return members


@dataclass
class _Unpacker:
    request: Request
    scratch: Path
    packed: int
    written: int = 0
    files: int = 0
    entries: int = 0

    def members(self, outer: Member, depth: int, signed: bool) -> Iterator[Member]:
        kind = sniff(outer.path).kind
        pgp, signers = self.request.format.pgp, set[str]()
        try:
            if kind == "zip":
                inner = self._unzip(outer)
            elif kind in ("gzip", "pgp"):
                inner = [self._decode(outer, kind, signers)]
            else:
                inner = None
            if inner is None and not signed and pgp and pgp.signed_by:
                raise BadFile(
                    "bad_signature",
                    "The file is not signed, and `format.pgp.signed_by` demands a signature. "
                    "Ask the sender to sign it.",
                )
        except BadFile as error:
            if outer.name is None:
                raise
            message = f'In "{printable(outer.name)}": {error.finding.message}'
            raise BadFile(error.finding.code, message) from None
        if inner is None:
            yield outer
            return
        if depth >= self.request.limits.nesting:
            raise self.request.limits.exceeded("nesting", "The file has more wrappers than")
        if depth:
            outer.path.unlink()
        for member in inner:
            yield from self.members(member, depth + 1, signed or bool(signers))

    def _decode(self, outer: Member, kind: str, signers: set[str]) -> Member:
        if kind == "gzip":
            chunks = _gunzip(outer.path, self.request.limits)
        else:
            from inbox_assets.formats.wrappers.pgp import decrypt

            chunks = decrypt(outer.path, self.request.format.pgp, self.request.root, signers)
        name = outer.name and re.sub(r"(?i)(?<=.)\.(gz|gzip|pgp|gpg|asc)$", "", outer.name)
        return Member(name, self._store(chunks))

    def _unzip(self, outer: Member) -> list[Member] | None:
        from inbox_assets.formats.wrappers import zips

        with zips.opened(outer.path, self.request.limits) as archive:
            if zips.is_document(archive):
                return None
            entries = zips.files(archive, self.request.locale)
            self.entries += len(entries)
            if self.entries > self.request.limits.members:
                raise self.request.limits.exceeded("members", "The archive holds more files than")
            self._allow(sum(entry.file_size for _, entry in entries))
            prefix = f"{outer.name}/" if outer.name else ""
            return [
                Member(prefix + name, self._store(zips.chunks(archive, entry)))
                for name, entry in entries
            ]

    def _store(self, chunks: Generator[bytes, None, None]) -> Path:
        self.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        while (path := self.scratch / f"member-{self.files}").exists():
            self.files += 1
        self.files += 1
        with closing(chunks), path.open("xb") as file:
            for chunk in chunks:
                self._allow(len(chunk))
                self.written += file.write(chunk)
        return path

    def _allow(self, size: int) -> None:
        self.request.limits.check_unpacked(self.written + size, self.packed)


def _gunzip(path: Path, limits: Limits) -> Generator[bytes, None, None]:
    import gzip
    import zlib

    try:
        with path.open("rb") as packed, gzip.open(packed) as file:
            while chunk := file.read(2**20):
                # A gzip states no size, so its growth is judged as it is read.
                limits.check_unpacked(file.tell(), packed.tell())
                yield chunk
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        fault = "cut off" if isinstance(error, EOFError) else "damaged"
        message = f"The gzip archive is {fault}. Ask the sender to send it again."
        raise BadFile("bad_archive", message) from None
