"""From a resolved config to a trial function with its typed settings."""

__lazy_modules__ = ["foldpath.data.load"]

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from inspect import signature
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeAliasType, get_args, get_origin, get_type_hints

# Before pandas: saving a model makes skops seek each of its functions in every earlier module.
import scipy.special  # noqa: F401
from threadpoolctl import threadpool_limits

from foldpath.config.composer import Config
from foldpath.config.options import Options
from foldpath.config.request import Request
from foldpath.data.dataset import Dataset
from foldpath.data.load import DataSettings, load_dataset
from foldpath.errors import FoldpathError
from foldpath.settings import Settings, import_named
from foldpath.studies.result import Result

_ABOUT_STUDY = ("name", "description", "trial")

# By name, so that a study with no model or no truth does not import them.
_FAMILY = "foldpath.selection.family.Family"
_TRUTH = "foldpath.data.truth.Truth"
_DATASET = "foldpath.data.dataset.Dataset"


@dataclass(frozen=True)
class Trial:
    """A trial function, ready to be called.

    Attributes
    ----------
    config : dict
        The parts of the config that the study uses. The families that it names are written out
        under `families`, so that this alone repeats the trial.
    digest : str
        Of the tables that were loaded. Empty if there are none.
    """

    function: Callable[[Any, int], Result]
    settings: Settings
    options: Options
    config: Config
    digest: str

    def __call__(self) -> Result:
        """Run it."""
        # A sum split over threads rounds differently, and launchers differ in their threads.
        with threadpool_limits(1):
            return self.function(self.settings, self.options.seed)


def bind(request: Request) -> Trial:
    """Import the study's trial, load its data and validate its settings."""
    request.check_file()
    request = replace(request, config=_with_test_located(request.config))
    config, study = request.config, request.config["study"]
    common = {name: config[name] for name in Options.model_fields if name in config}
    options = Options.parse(common)
    # A trial's own `objective` or `direction` has nothing to do with the sweep's.
    optional = [name for name, field in Options.model_fields.items() if not field.is_required()]
    common |= {name: getattr(options, name) for name in optional}
    function = import_named(study["trial"])
    kind = _settings_class(function, study["trial"])
    shared = [n for n in kind.model_fields if n in config and n not in (*study, *optional)]
    for key in request.overridden:
        if key not in (*shared, *common, "study"):
            raise FoldpathError(_unused(key, study))
    values = {k: v for k, v in study.items() if k not in _ABOUT_STUDY or k in kind.model_fields}
    values |= {name: config[name] for name in shared}
    if function.__module__.startswith("foldpath.") and not hasattr(kind, "scoring"):
        _refuse_unscored(values.get("data"), study)
    builder = _Builder(request)
    try:
        settings = kind.parse(builder.fields(kind, values), "study")
    except FoldpathError as error:
        wrong_prefix = rf"^study(: |\.(?=({'|'.join(map(re.escape, shared))})[.:]))"
        raise FoldpathError(re.sub(wrong_prefix, "", str(error))) from None
    used = {"study": study, **{name: config[name] for name in shared}, **common}
    used |= {"families": builder.families} if builder.families else {}
    return Trial(function, settings, options, used, "+".join(builder.digests))


def _with_test_located(config: Config) -> Config:
    """The config with an absolute `data.test`, which means the same to a repeat from elsewhere."""
    data = config.get("data")
    if not isinstance(data, dict) or data.get("test") is None:
        return config
    path = Path(str(data["test"])).expanduser().absolute()
    # A test file that has moved with its project is sought beside the table.
    beside = Path(data.get("path") or path).with_name(path.name)
    path = beside if not path.exists() and beside.is_file() else path
    Request({"data": {"path": str(path)}}).check_file()
    return config | {"data": data | {"test": str(path)}}


def _refuse_unscored(data: Any, study: Config) -> None:
    """A classic study would ignore weights or a test file without a word."""
    for key in ("weight", "test"):
        if isinstance(data, dict) and data.get(key) is not None:
            raise FoldpathError(
                f"study {study['name']} does not use --{key}; use study=compare or study=tune"
            )


class _Builder:
    """Puts tables and families where the types of a trial's settings ask for them."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.families: dict[str, Config] = {}
        self.digests: list[str] = []

    def fields(self, kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
        kind.model_rebuild()
        fields = kind.model_fields
        return {
            name: self._value(fields[name].annotation, value) if name in fields else value
            for name, value in values.items()
        }

    def _value(self, annotation: Any, value: Any) -> Any:
        for option in _alternatives(annotation) if value is not None else ():
            container, arguments = get_origin(option), get_args(option)
            if container in (tuple, list) and arguments and _has_settings(arguments[0]):
                items = value if isinstance(value, list) else [value]
                return [self._value(arguments[0], item) for item in items]
            if container is dict and isinstance(value, dict) and _has_settings(arguments[1]):
                return {key: self._value(arguments[1], item) for key, item in value.items()}
            if _name(option) == _FAMILY:
                return self._family(value)
            if _name(option) in (_DATASET, _TRUTH) and isinstance(value, dict):
                return self._data(value, {_name(each) for each in _alternatives(annotation)})
            if _has_settings(option) and isinstance(value, dict):
                return self.fields(option, value)
        return value

    def _family(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        self.families[value] = self.request.family(value)
        return self.families[value]

    def _data(self, value: Config, accepted: set[str]) -> Any:
        study, is_table = self.request.config["study"]["name"], "function" not in value
        if (_DATASET if is_table else _TRUTH) not in accepted:
            needs, given = "a table", "a synthetic truth"
            if is_table:
                needs, given = given, needs
            raise FoldpathError(
                f"study {study} needs {needs}, not {given}; leave out the data, "
                "or see foldpath --help for the choices"
            )
        if not is_table:
            return value
        files = filter(None, (value.get("path"), value.get("test")))
        changed = tuple(Path(file).stat().st_mtime_ns for file in files)
        dataset = _load(json.dumps(value), changed)
        self.digests.append(dataset.digest)
        return dataset


@lru_cache(maxsize=1)
def _load(settings: str, changed: tuple[int, ...]) -> Dataset:
    """The jobs of a sweep share one reading of a table, for as long as its files are unchanged."""
    return load_dataset(DataSettings.parse(json.loads(settings), "data"))


def _settings_class(function: Any, name: str) -> type[Settings]:
    parameters = list(signature(function).parameters) if callable(function) else []
    kind = get_type_hints(function).get(parameters[0]) if len(parameters) >= 2 else None
    if not (isinstance(kind, type) and issubclass(kind, Settings)):
        raise FoldpathError(
            f"{name} is not a trial; write it as `def trial(settings: MySettings, seed: int)`, "
            "with MySettings a subclass of foldpath.settings.Settings"
        )
    return kind


def _unused(key: str, study: Config) -> str:
    cause = f'study {study["name"]} does not use "{key}"'
    if key == "model" and "models" in study:
        return f"{cause}; list its families with 'study.models=[knn,tree]', or add study=tune"
    own = [f"study.{name}" for name in study if name not in _ABOUT_STUDY]
    return f"{cause}; leave it out, or set {', '.join(own)}" if own else f"{cause}; leave it out"


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The members of a union, without their aliases and `Annotated` wrappers."""
    if isinstance(annotation, TypeAliasType):
        yield from _alternatives(annotation.__value__)
    elif get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif isinstance(annotation, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    else:
        yield annotation


def _has_settings(annotation: Any) -> bool:
    return any(isinstance(a, type) and issubclass(a, Settings) for a in _alternatives(annotation))


def _name(kind: Any) -> str:
    return f"{kind.__module__}.{kind.__qualname__}" if isinstance(kind, type) else ""
