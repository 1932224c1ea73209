"""Terms explained where they first stand, in the page and the terminal alike."""

import re
from collections.abc import Mapping


class Glossary:
    """The terms that one reader has yet to meet. Show it the text in the order of reading."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meanings = meanings
        self._met: set[str] = set()
        # Longest first, so that "outer split" is not also a "split".
        self._terms = sorted(filter(None, meanings), key=len, reverse=True)
        choices = "|".join(f"({re.escape(term)})" for term in self._terms)
        self._pattern = re.compile(rf"(?<![\w-])(?:{choices})s?(?![\w-])", re.IGNORECASE)

    def first_in(self, *texts: str) -> dict[str, str]:
        """The meanings of the terms that stand in these texts and in none before them.

        A term is found as a whole word, in any case, and with or without a plural s.
        """
        found = self._pattern.finditer("\n".join(texts))
        terms = [self._terms[each.lastindex - 1] for each in found if each.lastindex]
        new = {term: self._meanings[term] for term in terms if term not in self._met}
        self._met.update(new)
        return new
