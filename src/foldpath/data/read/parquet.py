"""Parquet files, which are measured before their dictionaries and runs are expanded."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from foldpath.data.table import MAX_BYTES, Table, check_bytes, check_size, quote
from foldpath.errors import FoldpathError

_CELL_BYTES = 8
_FEWEST_ROWS = 16


def read_parquet(name: str, data: bytes) -> Table:
    """The table in a Parquet file, with its own types."""
    try:
        file = ParquetFile(pa.py_buffer(data))
        check_size(name, file.metadata.num_rows, len(file.schema_arrow))
        size = 0
        for part in _expanded_sizes(file, data):
            check_bytes(name, size := size + part)
        rows = file.read()
    except (pa.ArrowException, OSError) as error:
        raise FoldpathError(f"{name} is damaged ({quote(error)}); save it again") from None
    # pandas saves its index last, where it would be taken for the target.
    index = (rows.schema.pandas_metadata or {}).get("index_columns", [])
    names = rows.column_names
    rows = rows.select(sorted(range(len(names)), key=lambda at: names[at] not in index))
    try:
        # Integers with gaps would otherwise become floats, and a long identifier would lose digits.
        frame = rows.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (OverflowError, ValueError) as error:
        raise FoldpathError(
            f"{name} has a value that is out of range ({quote(error)}); mend it"
        ) from None
    return Table.of(frame, name)


def _expanded_sizes(file: ParquetFile, data: bytes) -> Iterator[int]:
    """Parts of the table's size in bytes. Each is cheap to measure if those before it are small."""
    metadata = file.metadata
    shortened = []
    for group in range(metadata.num_row_groups):
        for at in range(metadata.num_columns):
            chunk, column = metadata.row_group(group).column(at), file.schema.column(at)
            cells = chunk.num_values * max(_CELL_BYTES, column.length)
            yield max(cells, chunk.total_uncompressed_size)
            shared = "DELTA_BYTE_ARRAY" in chunk.encodings or chunk.has_dictionary_page
            if column.physical_type == "BYTE_ARRAY" and shared:
                shortened.append((group, at, chunk))
    # No text is longer than the chunk that holds it.
    if sum(c.num_values * c.total_uncompressed_size for *_, c in shortened) < MAX_BYTES // 16:
        return
    coded = ParquetFile(
        pa.py_buffer(data),
        metadata=metadata,
        read_dictionary=sorted({at for _, at, _ in shortened}),
        arrow_extensions_enabled=False,
    )
    for group, _, chunk in shortened:
        columns = [chunk.path_in_schema]
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # shared prefixes, which only decoding measures
            rows = max(_FEWEST_ROWS, MAX_BYTES // 4 // chunk.total_uncompressed_size)
            parts = file.iter_batches(rows, [group], columns, use_threads=False)
        else:
            parts = coded.read_row_group(group, columns, use_threads=False).to_batches()
        stored = chunk.total_uncompressed_size  # which is counted already
        for part in parts:
            size = sum(map(_text_bytes, part.columns))
            yield max(0, size - stored)
            stored = max(0, stored - size)


def _text_bytes(cells: pa.Array) -> int:
    """The bytes of text in an array and all within it, with a dictionary's entries written out."""
    if isinstance(cells, pa.ExtensionArray):
        return _text_bytes(cells.storage)
    if isinstance(cells, pa.DictionaryArray):
        lengths = pc.binary_length(cells.dictionary.cast(pa.large_binary()))
        return int(pc.sum(lengths.take(cells.indices), min_count=0).as_py())
    if isinstance(cells, pa.StructArray):
        return sum(map(_text_bytes, cells.flatten()))
    return _text_bytes(cells.values) if pa.types.is_nested(cells.type) else int(cells.nbytes)
