"""What MLflow shows of a saved model and its table: a signature, an input example and a schema."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from mlflow.entities import Dataset, DatasetInput, InputTag

from foldpath.tracking.points import LONGEST_KEY
from foldpath.tracking.run_directory import State

_EXAMPLE, _SERVING_EXAMPLE = "input_example.json", "serving_input_example.json"
_MOST_SCHEMA_CHARACTERS = 65_000  # what a store on MySQL takes


def logged_files(folder: Path, model_id: str, run_id: str) -> dict[str, str]:
    """The files that make a saved model a logged one: its `MLmodel` extended, and the examples."""
    table = json.loads((folder / "table.json").read_bytes())
    description = yaml.safe_load((folder / "MLmodel").read_bytes())
    columns = table["schema"]["columns"]
    signature = description.get("signature") or {}
    # MLflow enforces a type, and would refuse whole numbers for `double`, or codes for `string`.
    # The model reads each cell as its training table was read, so any type will do.
    inputs = [{"name": column["name"], "type": "any", "required": True} for column in columns]
    # It enforces names as well, and a table that had no header is matched by position.
    signature["inputs"] = None if table["schema"].get("positions") else json.dumps(inputs)
    signature["outputs"] = json.dumps([{"type": _output_type(table["classes"]), "required": True}])
    description |= {
        "model_id": model_id,
        "run_id": run_id,
        "signature": signature,
        "saved_input_example_info": {
            "artifact_path": _EXAMPLE,
            "serving_input_path": _SERVING_EXAMPLE,
            "type": "dataframe",
            "pandas_orient": "split",
        },
    }
    example = {"columns": [each["name"] for each in columns], "data": [[*map(_made_up, columns)]]}
    return {
        "MLmodel": yaml.safe_dump(description),
        _EXAMPLE: json.dumps(example),
        _SERVING_EXAMPLE: json.dumps({"dataframe_split": example}, indent=2),
    }


def dataset_input(state: State, table: Mapping[str, Any]) -> DatasetInput:
    """The run's table as an MLflow dataset, with the rows and columns that `table` counts."""
    schema = profile = None
    if table:
        columns = [{"name": n, "type": t, "required": True} for n, t in table["columns"].items()]
        schema = json.dumps({"mlflow_colspec": columns})
        schema = schema if len(schema) <= _MOST_SCHEMA_CHARACTERS else None
        rows = table["rows"]
        profile = json.dumps({"num_rows": rows, "num_elements": rows * len(columns)})
    is_file = Path(state.data).is_absolute()
    kind, source = ("local", {"uri": state.data}) if is_file else ("code", {})
    # MLflow keeps the first record of a name and digest, so a bare one has a longer digest.
    digest = "+".join(each[: 8 if table else None] for each in state.data_digest.split("+"))[:32]
    name = Path(state.data).name[:LONGEST_KEY]
    dataset = Dataset(name, digest, kind, json.dumps(source), schema, profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def _made_up(column: Mapping[str, Any]) -> Any:
    """A value that the model accepts, from what it stores of a column and from no row."""
    if column["kind"] == "category":
        return next(iter(column.get("labels", ())), None)
    if column["kind"] == "date":
        return "2000-01-01"
    low, high = column.get("span") or (0, 0)
    middle = float(f"{low / 2 + high / 2:.2g}")
    # A percentage up to 1 is refused without its sign, since it could be a share.
    return f"{round(middle)}%" if column.get("unit") == "%" else middle


def _output_type(classes: list[Any]) -> str:
    names = {str: "string", bool: "boolean", int: "long"}
    return names.get(type(classes[0]), "double") if classes else "double"
