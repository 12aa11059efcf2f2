"""A log's titles in German, French, Spanish, Portuguese and Norwegian.

They hold only in logs. In a table of images, Breite and Länge may well be sizes.
"""

import re
import unicodedata

from benthoscope.metadata import titles
from benthoscope.metadata.titles import Title

# Written without accents, spaces and punctuation.
_BY_ENGLISH = {
    "datetime": "datumzeit datumuhrzeit zeitstempel zeitpunkt dateheure dateetheure horodatage "
    "fechahora fechayhora datahora dataehora datotid datoogtid tidspunkt tidsstempel",
    "date": "datum fecha data dato",
    "time": "uhrzeit zeit heure hora tid klokkeslett klokke",
    "latitude": "breite breitengrad geografischebreite geographischebreite latitud breddegrad "
    "bredde",
    "longitude": "lange laenge langengrad laengengrad geografischelange geographischelange "
    "longitud lengdegrad lengde",
    "depth": "tiefe tauchtiefe wassertiefe profondeur immersion profundidad profundidade dybde "
    "dyp djupn",
    "altimeter": "hoheubergrund hoeheuebergrund bodenabstand grundabstand altimetre "
    "hauteuraudessusdufond distanceaufond altimetro alturasobreelfondo distanciaalfondo "
    "alturaacimadofundo distanciaaofundo høydeoverbunn høydeoverbunnen bunnavstand",
    "altitude": "hohe hoehe hauteur altitud altura høyde",
}
_ENGLISH = {word: english for english, words in _BY_ENGLISH.items() for word in words.split()}
# The longest first, so that Breitengrad is not taken for Breite.
_WORD = re.compile(f"({'|'.join(sorted(_ENGLISH, key=len, reverse=True))})(.*)")
_DEGREES = re.compile(r"grad(os|er)?|degres?|graus")
_AFTER_ENGLISH = 1000


def recognise(title: str) -> Title | None:
    """Return what a title such as "Tiefe [m]" stands for. It ranks after all English ones."""
    letters = unicodedata.normalize("NFKD", title.casefold())
    found = _WORD.fullmatch(re.sub(r"[\s_./\u0300-\u036f-]", "", letters))
    known = found and titles.recognise(f"{_ENGLISH[found[1]]} {_DEGREES.sub('deg', found[2])}")
    return known._replace(rank=_AFTER_ENGLISH) if known else None
