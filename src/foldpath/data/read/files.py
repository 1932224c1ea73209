"""From a path to a raw table. A file's first bytes say what it is, whatever it is called."""

__lazy_modules__ = ["foldpath.data.read.parquet", "foldpath.data.read.workbook"]

import io
import zlib
from collections.abc import Collection
from compression import bz2, gzip, zstd
from contextlib import suppress
from dataclasses import replace
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

import chardet

from foldpath.data.options import Dialect
from foldpath.data.read.delimited import read_delimited
from foldpath.data.read.parquet import read_parquet
from foldpath.data.read.workbook import read_workbook
from foldpath.data.table import MAX_BYTES, Table, quote
from foldpath.errors import FoldpathError, unknown_name

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".zst": zstd.open}
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *(f"cp{page}" for page in range(1250, 1257)),
    *("cp874", "cp866", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_PRIOR = {"cp1252": 4}
"""A lone "°C" or "Å" is as likely in another code page, and Windows-1252 is much the commonest."""
_STRAY_NULS = 3


def read_table(
    path: str | Path,
    dialect: Dialect,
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
        return read_workbook(name, data, dialect, expected, keep_blank_rows)
    if dialect.sheet is not None:
        raise FoldpathError(f"{name} is not a workbook, so it has no sheets; leave out --sheet")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or path.suffix == ".parquet"):
        return read_parquet(name, data)
    text, encoding = _decode(name, data, dialect.encoding, legacy)
    data = data if encoding == "utf-8" else text.encode(errors="replace")
    del text
    unicode = encoding.startswith("utf")
    note = f"The text is read as {encoding}; if names look wrong, set data.encoding."
    notes = [] if unicode or dialect.encoding else [note]
    table = read_delimited(name, data, dialect, expected, notes, keep_blank_rows)
    return replace(table, encoding=None if unicode else encoding)


def _decode(name: str, data: bytes, declared: str | None, legacy: str | None) -> tuple[str, str]:
    """The text and its encoding."""
    encoding = declared or _detect(data)
    if legacy and not declared and not encoding.startswith("utf"):
        encoding = legacy
    with suppress(UnicodeError):
        if (text := data.decode(encoding)).count("\0", 0, 4096) <= _STRAY_NULS:
            return text, encoding
    raise FoldpathError(
        f"{name} is binary, or is not text in {encoding}; give a CSV, Excel, ODS or Parquet file, "
        "or set data.encoding"
    )


def _detect(data: bytes) -> str:
    """The likeliest encoding. chardet scores prose, so it is shown a table's words, once each.

    Given the whole table and no prior, it takes a quarter of small Windows-1252 files for Cyrillic.
    """
    file = io.BytesIO(data)
    lines = chain(islice(file, 5), islice(filterfalse(bytes.isascii, file), 1000))
    words = b"".join(dict.fromkeys(line.translate(None, b"0123456789") for line in lines))
    guesses = chardet.detect_all(
        words,
        ignore_threshold=True,
        max_bytes=len(words) + 1,
        compat_names=False,
        include_encodings=_ENCODINGS,
    )
    best = max(guesses, key=lambda each: each["confidence"] * _PRIOR.get(str(each["encoding"]), 1))
    return "utf-8" if best["encoding"] in (None, "ascii") else str(best["encoding"])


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
