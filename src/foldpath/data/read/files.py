"""From a path to a raw table. A file's first bytes say what it is, whatever it is called."""

__lazy_modules__ = ["foldpath.data.read.parquet", "foldpath.data.read.workbook"]

import zlib
from collections.abc import Collection
from compression import bz2, gzip, zstd
from math import inf
from pathlib import Path
from typing import Any

import charset_normalizer

from foldpath.data.options import Spelling
from foldpath.data.read.delimited import read_delimited
from foldpath.data.read.parquet import read_parquet
from foldpath.data.read.workbook import read_workbook
from foldpath.data.table import MAX_BYTES, Table, listed, quote
from foldpath.errors import FoldpathError, unknown_name

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".zst": zstd.open}
_UNICODE = ("utf_8", "utf_16", "utf_32")
_STRAY_NULS = 3


def read_table(
    path: str | Path,
    spelling: Spelling,
    expected: Collection[str] = (),
    legacy: str | None = None,
    keep_blank_rows: bool = False,
) -> Table:
    """Read a file's cells.

    `expected` are names that its header should hold, and `legacy` is the encoding of its text if
    that is not Unicode. With `keep_blank_rows`, the rows line up with the file's own, blank or not.
    Empty lines that end a file, or follow its every line, are still no rows.
    """
    path = Path(path).expanduser()
    name, data = path.name, _read_bytes(path)
    if data.startswith(_WORKBOOKS):
        return read_workbook(name, data, spelling, expected, keep_blank_rows)
    if spelling.sheet is not None:
        raise FoldpathError(f"{name} is not a workbook, so it has no sheets; leave out --sheet")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or path.suffix == ".parquet"):
        return read_parquet(name, data)
    encodings = [spelling.encoding] if spelling.encoding else [*_UNICODE, legacy or "cp1252"]
    text, encoding = _decode(name, data, encodings)
    del data
    note = f"The text is read as {encoding}; if names look wrong, set data.encoding."
    guessed = not spelling.encoding and encoding not in _UNICODE
    return read_delimited(
        name, text, spelling, expected, [note] if guessed else [], keep_blank_rows
    )


def _decode(name: str, data: bytes, encodings: list[str]) -> tuple[str, str]:
    # A table is not prose, and scoring it as such takes "°C" for Chinese and "Å" for "Ã…". With
    # nothing sampled, the first of the encodings that fits every byte is the answer.
    found = charset_normalizer.from_bytes(
        data,
        cp_isolation=encodings,
        steps=1,
        chunk_size=1,
        threshold=inf,
        preemptive_behaviour=False,
    ).best()
    if found is None or str(found).count("\0", 0, 4096) > _STRAY_NULS:
        raise FoldpathError(
            f"{name} is binary, or is not text in {listed(encodings, 'or')}; give a CSV, Excel, "
            "ODS or Parquet file, or set data.encoding"
        )
    return str(found), found.encoding


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise FoldpathError(f"{path} is a folder; give a file in it")
        if not path.exists():
            beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
            raise unknown_name("file", path.name, beside, str(path.parent.absolute()))
        if (size := path.stat().st_size) <= MAX_BYTES:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as source:
                size = len(data := source.read(MAX_BYTES + 1))
    except OSError as error:
        raise FoldpathError(f"cannot read {path}: {error.strerror or error}") from None
    except (EOFError, zlib.error, zstd.ZstdError) as error:
        raise FoldpathError(f"{path.name} is damaged ({quote(error)}); save it again") from None
    if size > MAX_BYTES:
        raise FoldpathError(
            f"{path.name} holds over 1 GiB, which is the limit; save a sample of its rows"
        )
    return data
