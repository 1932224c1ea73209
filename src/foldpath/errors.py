"""The error that a user can mend, and the wording shared by all mistyped names."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class FoldpathError(ValueError):
    """Bad input. The message is one line that gives the cause and the cure."""


def unknown_name(kind: str, name: str, valid: Iterable[str], where: str = "") -> FoldpathError:
    """Build the error `no column "prise" in houses.csv; did you mean "price"?`."""
    names = {str(option).casefold(): str(option) for option in valid}
    cause = f'no {kind} "{name}"' + (f" in {where}" if where else "")
    typed = str(name).casefold()
    swapped = [option for option in names if sorted(option) == sorted(typed)]
    if nearest := get_close_matches(typed, swapped, n=1) or get_close_matches(typed, names, n=1):
        return FoldpathError(f'{cause}; did you mean "{names[nearest[0]]}"?')
    if not names:
        return FoldpathError(cause)
    listed = ", ".join(list(names.values())[:_MOST_LISTED])
    more = ", …" if len(names) > _MOST_LISTED else ""
    return FoldpathError(f"{cause}; choose from {listed}{more}")


def first_line(error: BaseException | None) -> str:
    """The gist of another library's error, to quote in one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
