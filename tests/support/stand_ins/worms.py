"""The part of the REST API of WoRMS that we use. The ids below 100 are made up."""

from support.stand_ins.base import Reply, StandIn, require

# Name, rank, parent and, for a synonym, the accepted taxon.
TAXA = {
    1: ("Biota", "Superdomain", None, None),
    2: ("Animalia", "Kingdom", 1, None),
    10: ("Echinodermata", "Phylum", 2, None),
    11: ("Asterozoa", "Subphylum", 10, None),
    12: ("Ophiuroidea", "Class", 11, None),
    13: ("Ophiuridae", "Family", 12, None),
    14: ("Ophiura", "Genus", 13, None),
    15: ("Ophiura sarsii", "Species", 14, None),
    16: ("Ophioglypha sarsii", "Species", 14, 15),
    17: ("Ophiura albida", "Species", 14, None),
    18: ("Holothuroidea", "Class", 10, None),
    20: ("Plantae", "Kingdom", 1, None),
    21: ("Ophiura", "Genus", 20, None),
}
NOTHING = Reply(b"", 204)


def _record(key):
    name, rank, _, valid = TAXA[key]
    ranks = {TAXA[each][1].lower(): TAXA[each][0] for each in _line(key)}
    return {
        **{rank: ranks.get(rank) for rank in ("kingdom", "phylum", "class", "order", "family")},
        "AphiaID": key,
        "scientificname": name,
        "authority": None,
        "status": "unaccepted" if valid else "accepted",
        "rank": rank,
        "valid_AphiaID": valid or key,
        "valid_name": TAXA[valid or key][0],
        "isMarine": 1,
    }


def _line(key):
    return [key, *_line(TAXA[key][2])] if key else []


def _by_name(request, name):
    require(request.query["like"] == "true", "like", 400)
    found = [key for key, taxon in TAXA.items() if taxon[0].lower().startswith(name.lower())]
    return [*map(_record, found)] or NOTHING


def _classification(_, key):
    child = None
    for each in _line(int(key)) if int(key) in TAXA else ():
        name, rank, *_ = TAXA[each]
        child = {"AphiaID": each, "rank": rank, "scientificname": name, "child": child}
    return child or NOTHING


def _synonyms(request, key):
    found = [_record(each) for each, taxon in TAXA.items() if taxon[3] == int(key)]
    return found[int(request.query["offset"]) - 1 :][:50] or NOTHING


def worms_stand_in():
    return StandIn(
        {
            "GET /rest/AphiaRecordsByName/(.+)": _by_name,
            r"GET /rest/AphiaRecordByAphiaID/(\d+)": lambda _, key: (
                _record(int(key)) if int(key) in TAXA else NOTHING
            ),
            r"GET /rest/AphiaClassificationByAphiaID/(\d+)": _classification,
            r"GET /rest/AphiaSynonymsByAphiaID/(\d+)": _synonyms,
        }
    )
