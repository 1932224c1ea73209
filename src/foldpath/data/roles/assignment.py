"""The role that the settings give each column: target, group, time, weight or attribute."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Literal, Self

from foldpath.data.columns.cells import is_blank
from foldpath.data.columns.schema import Kind
from foldpath.data.options import DataSettings
from foldpath.data.table import Table, match_name, quote
from foldpath.errors import FoldpathError


@dataclass(frozen=True)
class Roles:
    """Columns by the table's own names.

    Attributes
    ----------
    target : str
    group, time : str, False or None
    attributes : list of str
        Those that may be learned from.
    insisted : set of str
        Those that the user asked for, which are never taken for identifiers.
    kinds : dict
        The kinds that are not to be inferred.
    weight : str, optional
    """

    target: str
    group: str | Literal[False] | None
    time: str | Literal[False] | None
    attributes: list[str]
    insisted: set[str]
    kinds: dict[str, Kind]
    weight: str | None = None

    @classmethod
    def of(cls, table: Table, settings: DataSettings) -> Self:
        names = table.names
        drop = set(table.find_all(settings.drop))
        group, time = (_optional(table, each) for each in (settings.group, settings.time))
        weight = None if settings.weight is None else table.find(settings.weight)
        if settings.target is not None:
            target = table.find(settings.target)
        else:
            taken = {*drop, group, time, weight}
            spare = [name for name in names if name not in taken]
            target = next((n for n in spare[::-1] if not is_blank(table.cells(n)).all()), names[-1])
        use = names if settings.use is None else table.find_all(settings.use)
        _check_role(target, "target", {"dropped": drop, "the weight": {weight}})
        _check_role(target, "target", {"the group": {group}, "the time": {time}})
        kinds: dict[str, Kind] = dict.fromkeys(table.find_all(settings.numeric), "number")
        for name in table.find_all(settings.categorical):
            if kinds.setdefault(name, "category") != "category":
                raise FoldpathError(f"{quote(name)} cannot be both numeric and categorical")
        insisted = {*kinds, *(() if settings.use is None else use)}
        if settings.task == "regression":
            kinds[target] = "number"
        if group and group != time:
            kinds.setdefault(group, "identifier")
        if weight:
            _check_role(weight, "weight", {"the group": {group}})
            kinds[weight] = "number"
        apart = {*drop, target, group, weight}
        attributes = [name for name in use if name not in apart]
        return cls(target, group, time, attributes, insisted, kinds, weight)

    @property
    def needed(self) -> list[str]:
        """The columns that have to be read."""
        names = [*self.attributes, self.target, self.group, self.time, self.weight]
        return list(dict.fromkeys(name for name in names if name))


def _check_role(name: str, role: str, others: Mapping[str, Container[object]]) -> None:
    for what, names in others.items():
        if name in names:
            raise FoldpathError(f"{quote(name)} cannot be both the {role} and {what}")


def _optional(table: Table, wanted: str | Literal[False] | None) -> str | Literal[False] | None:
    if wanted is None or wanted is False:
        return wanted
    if wanted.lower() in ("false", "none") and not match_name(wanted, table.names):
        return False
    return table.find(wanted)
