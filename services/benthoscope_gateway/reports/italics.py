"""Sets the names of genera and species in italics, in a report's page and in its figures."""

import re

from benthoscope.api.reports import Figure
from benthoscope.labels.taxonomy import Taxonomy

_RANKS = {"genus", "subgenus", "species", "subspecies"}
# A qualifier stays upright, as in "Munida sp.".
_NAME = re.compile(r"\b[A-Z][a-z]+\b(?: (?!(?:spp?|cf|aff|indet|var)\b)[a-z]+\b){0,2}")
_WORD = re.compile(r"[^\W\d]+")
_HTML_TEXT = re.compile(r"(?<=>)[^<]+")
_SVG_TEXT = re.compile(r"(?<=>)[^<]+(?=</text>)")


class Italics:
    """Only a label with one of those ranks is known to be such a name."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        ranked = (n.name for n in taxonomy.nodes.values() if (n.rank or "").lower() in _RANKS)
        self._names = {found[0] for name in ranked if (found := _NAME.match(name))}
        self._words = {word for name in self._names for word in name.split()}

    def in_html(self, body: str) -> str:
        """Take markup whose text is escaped."""
        return _HTML_TEXT.sub(lambda text: _NAME.sub(self._longest_name, text[0]), body)

    def _longest_name(self, found: re.Match[str]) -> str:
        name = found[0]
        while name and name not in self._names:
            name = name.rpartition(" ")[0]
        return f"<i>{name}</i>{found[0].removeprefix(name)}" if name else found[0]

    def in_figure(self, figure: Figure) -> Figure:
        """Go by words, since a name may be broken over two lines."""

        def word(found: re.Match[str]) -> str:
            is_name = found[0] in self._words
            return f'<tspan font-style="italic">{found[0]}</tspan>' if is_name else found[0]

        svg = _SVG_TEXT.sub(lambda text: _WORD.sub(word, text[0]), figure.svg)
        return figure.model_copy(update={"svg": svg})
