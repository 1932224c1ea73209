"""What the Boston table's abbreviations stand for, so that a report can be read alone."""

from foldpath.data.dataset import Dataset

_MEANINGS = {
    "MEDV": "the median value of its homes, in thousands of dollars",
    "CRIM": "the crime rate",
    "ZN": "the share of residential land zoned for large lots",
    "INDUS": "the share of land used by business other than retail",
    "CHAS": "1 if it borders the Charles River",
    "NOX": "the concentration of nitrogen oxides",
    "RM": "the mean number of rooms in a home",
    "AGE": "the share of homes built before 1940",
    "DIS": "the distance to centres of employment",
    "RAD": "an index of access to highways",
    "TAX": "the property tax rate",
    "PTRATIO": "the pupils per teacher",
    "B": "a function of the share of Black residents, which data=boston leaves out",
    "LSTAT": "the share of residents with little schooling or labouring jobs",
}


def column_notes(data: Dataset) -> list[str]:
    """A note that explains the columns in use, if the table is Boston's."""
    used = [data.target, *data.features]
    if not data.name.startswith("boston") or not _MEANINGS.keys() >= set(used):
        return []
    meanings = "; ".join(f"{name} is {_MEANINGS[name]}" for name in used)
    return [f"Each row is a census tract near Boston, of the 1970 census. {meanings}."]
