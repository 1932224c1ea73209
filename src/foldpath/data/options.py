"""The settings of a table: where it is, how it is spelled, and what to learn from it."""

import codecs
from os import PathLike, fspath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from foldpath.settings import Settings


def _as_text(value: Any) -> Any:
    """A config reads the name 2020 as a number."""
    if isinstance(value, PathLike):
        return fspath(value)
    return str(value) if isinstance(value, int | float) else value


def _as_texts(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return (_as_text(value),)
    return () if value is None else tuple(map(_as_text, value))


def _as_choice(value: Any) -> Any:
    if value is True:
        raise ValueError("give a column, or false for none, or null to infer it")
    return value if value is False else _as_text(value)


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Choice = Annotated[str | Literal[False], BeforeValidator(_as_choice)]
type Decimal = Literal["point", "comma"]
type DateOrder = Literal["dmy", "mdy", "ymd"]

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class Dialect(Settings):
    """How a file is written. Whatever is None is inferred.

    Attributes
    ----------
    sheet : str
        A workbook's sheet, by name or by position from 1.
    encoding : str
    separator : str
        One character, or comma, semicolon, tab, pipe or space.
    header : int or False
        The row that holds the names, from 1, or False if none does.
    decimal : {"point", "comma"}
    dates : {"dmy", "mdy", "ymd"}
    missing : tuple of str
        More spellings of a missing value, such as -999.
    """

    sheet: Text | None = None
    encoding: Text | None = None
    separator: str | None = None
    header: Annotated[int, Field(ge=0, le=1000)] | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    missing: Texts = ()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name.removesuffix("-sig")
        except LookupError:
            raise ValueError(f'no encoding "{name}"; try utf-8, utf-16 or cp1252') from None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, name: str | None) -> str | None:
        mark = name and _SEPARATORS.get(name, name)
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise ValueError("give one character, or comma, semicolon, tab, pipe or space")
        return mark


class DataSettings(Dialect):
    """A table and its part in a trial. A column is given by its name, or its position from 1.

    Attributes
    ----------
    name, description : str
        Without a `path`, `name` is that of a bundled set.
    path : str, optional
    target : str, optional
        By default the last column.
    task : {"regression", "classification"}, optional
    positive : str, optional
        The class that is sought, by default the rarer of two. Several others become one class.
    weight : str, optional
        The column that says how much each row counts.
    test : str, optional
        A file of rows kept apart, on which the delivered model is scored once.
    drop : tuple of str
    use : tuple of str, optional
        The only columns to learn from, in this order.
    numeric, categorical : tuple of str
        Columns whose kind is not to be inferred.
    group, time : str or False, optional
        None infers it, and False turns it off.
    shuffle : int, optional
        Reorder the rows by `numpy.random.RandomState(shuffle).permutation`.
    """

    name: Text = "table"
    description: str = ""
    path: Text | None = None
    target: Text | None = None
    task: Literal["regression", "classification"] | None = None
    positive: Text | None = None
    weight: Text | None = None
    test: Text | None = None
    drop: Texts = ()
    use: Texts | None = None
    numeric: Texts = ()
    categorical: Texts = ()
    group: Choice | None = None
    time: Choice | None = None
    shuffle: Annotated[int, Field(ge=0, lt=2**32)] | None = None

    @field_validator("task", mode="before")
    @classmethod
    def _classes_is_a_task(cls, name: Any) -> Any:
        return "classification" if name == "classes" else name
