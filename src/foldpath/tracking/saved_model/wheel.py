"""A wheel of the foldpath that is running, for a saved model to carry.

foldpath is on no package index, and the wheel, checkout or URL that it came from may be gone,
changed or private by the time that a model is served. The installed files are always at hand.
"""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import foldpath

_WHEEL = "Wheel-Version: 1.0\nGenerator: foldpath\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_PACKAGES = ("foldpath", "foldpath.conf")
"""In a checkout, the configs are not inside the package's folder."""


_last_written: Path | None = None


def write_wheel(directory: Path) -> str:
    """Put the wheel in `directory`, and return its file name.

    A sweep's jobs share one copy through hard links, where the file system has them.
    """
    global _last_written
    name, content = _own_wheel()
    file = directory.absolute() / name
    file.unlink(missing_ok=True)
    with suppress(OSError):
        if _last_written and _last_written.read_bytes() == content:
            file.hardlink_to(_last_written)
    if not file.exists():
        file.write_bytes(content)
    _last_written = file
    return name


@cache
def _own_wheel() -> tuple[str, bytes]:
    """The wheel's file name and content. Its version ends in a hash of the code.

    pip and MLflow would otherwise take an environment that holds other code for this one.
    """
    members = {
        path: content
        for package in _PACKAGES
        for path, content in _contents(files(package), package.replace(".", "/"))
    }
    code = hashlib.sha256(_record(members).encode()).hexdigest()[:12]
    version = f"{foldpath.__version__}+h{code}"
    info = f"foldpath-{version}.dist-info"
    members |= {f"{info}/{name}": text.encode() for name, text in _metadata(version).items()}
    members[f"{info}/RECORD"] = f"{_record(members)}{info}/RECORD,,\n".encode()
    wheel = BytesIO()
    with ZipFile(wheel, "w") as archive:
        for path, content in members.items():
            archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)
    return f"foldpath-{version}-py3-none-any.whl", wheel.getvalue()


def _contents(folder: Traversable, path: str) -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.name == "__pycache__" or entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _contents(entry, f"{path}/{entry.name}")
        else:
            yield f"{path}/{entry.name}", entry.read_bytes()


def _metadata(version: str) -> dict[str, str]:
    installed = distribution("foldpath")
    kept = ("Metadata-Version", "Name", "License-Expression", "Requires-Python")
    fields = [
        f"{key}: {value}"
        for key in (*kept, "Requires-Dist", "Provides-Extra")
        for value in installed.metadata.get_all(key, [])
    ]
    copied = {name: installed.read_text(name) for name in ("entry_points.txt", "licenses/LICENSE")}
    return {
        "METADATA": "\n".join([*fields, f"Version: {version}", ""]),
        "WHEEL": _WHEEL,
        **{name: text for name, text in copied.items() if text},
    }


def _record(members: dict[str, bytes]) -> str:
    lines = []
    for path, content in sorted(members.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        lines.append(f"{path},sha256={digest},{len(content)}\n")
    return "".join(lines)
