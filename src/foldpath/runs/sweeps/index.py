"""The gallery's index page, from the directories of its sweep's jobs."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from foldpath.config.stored import read_config
from foldpath.report.index import Card, render_index
from foldpath.runs.loading.description import read_description
from foldpath.runs.sweeps.rows import Row, relative
from foldpath.settings import import_named
from foldpath.tracking.run_directory import CONFIG, REPORT, RunDirectory

_TOPICS = {
    "curves": "Curve fitting",
    "boston": "Boston housing",
    "neighbors": "Neighbours and trees",
    "proofs": "Proved results",
}
"""By the package of a study's trial."""
_OTHERS, _UNFINISHED = "Tuning and simulation", "Not finished"


def index_page(rows: Sequence[Row], home: Path) -> dict[str, str]:
    """`index.html`: each study's first figure, question and answer, linked to its report."""
    topics: dict[str, list[Card]] = {name: [] for name in (*_TOPICS.values(), _OTHERS, _UNFINISHED)}
    for row in rows:
        if row.status != "finished" or row.directory is None:
            why = row.error or ("Its files are gone." if row.metrics else f"It is {row.status}.")
            topics[_UNFINISHED].append(Card(str(row.swept.get("study", row.name)), "", why))
            continue
        job = RunDirectory(row.directory)
        study, words = read_config(job.path / CONFIG)["study"], read_description(job)
        package = import_named(study["trial"]).__module__.split(".")[-2]
        images = [job.path / "figures" / f"{name}.png" for name in words["figures"]]
        topics[_TOPICS.get(package, _OTHERS)].append(
            Card(
                study["name"],
                words["title"],
                next(iter(job.details()["findings"]), ""),
                quote(relative(job.path / REPORT, home)),
                images[0] if images else None,
            )
        )
    return {"index.html": render_index({name: cards for name, cards in topics.items() if cards})}
