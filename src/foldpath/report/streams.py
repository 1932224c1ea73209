"""Standard output and error, made so that their trouble costs nothing but the output."""

import io
import os
import sys
from collections.abc import Buffer


class _LossyFile(io.FileIO):
    """Drops what a closed pipe, a lost terminal or a full disk will not take."""

    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def shield_output() -> None:
    """Keep printing from raising, in foldpath and in a trial. A caller's own streams are left."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif stream is getattr(sys, f"__{name}__"):
            file = io.BufferedWriter(_LossyFile(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(file, stream.encoding, "replace", line_buffering=True)
            setattr(sys, name, text)
