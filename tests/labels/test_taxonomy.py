from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.marks import Context, Tag
from benthoscope.labels import table as label_table
from benthoscope.labels.levels import roll_up
from benthoscope.labels.lineages import TreeLabel, folded
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import consensus
from support.scenes.trees import TREE

TAXONOMY = Taxonomy.of_tree(files.parse(TREE.encode()).labels)


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        ("Ophiura sarsii", None, "Ophiura sarsii"),
        ("ophioglypha SARSII", None, "Ophiura sarsii"),
        ("Ophiura sarsii", "Class", "Ophiuroidea"),
        ("Ophiura sarsii", "phylum", "Echinodermata"),
        ("Echinodermata", "class", "Echinodermata"),
        ("Ophiura sarsii", "genus", "Ophiuroidea"),
        ("litter", "class", "litter"),
        ("Ophiura sarsii", "morphotype", "star-like"),
        ("Gorgonocephalus", "morphotype", "bush-like"),
        ("Echinodermata", "morphotype", "Echinodermata"),
        ("litter", "object", "object"),
    ],
)
def test_a_label_at_a_level(name, level, expected):
    assert TAXONOMY.names_at(level)[TAXONOMY.find(name)] == expected


def test_an_unknown_level_names_those_that_there_are():
    with pytest.raises(InvalidInputError, match=r"object, phylum, class, .*species, morphotype"):
        TAXONOMY.names_at("tribe")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("label,parent\na,b\nb,c\nc,a", "cycle"),
        ("label,parent\na,a", "cycle"),
        ("label,rank,synonyms\na,genus,b", "a label table needs parent too"),
        ("label,parent\na,\nb,\nA,b", "line 4: A has had other values"),
        ("label,parent,synonyms\na,,b\nb,,", "b is the name of two"),
        ("label,parent,group: shape\na,,b\nb,,", "b is the name of two"),
        ("label,parent,aphia_id\na,,many", "not a whole number"),
        ("label,parent,rank,group: genus\na,,genus,b", "genus is the name of another level"),
    ],
)
def test_an_unsound_tree_is_refused(table, message):
    with pytest.raises(InvalidInputError, match=message):
        files.parse(table.encode())


@st.composite
def trees(draw):
    name = st.text("abÄ ,'\"=-", min_size=1, max_size=6).map(
        lambda text: " ".join(f"{text}x".split())
    )
    names = iter(draw(st.lists(name, min_size=14, max_size=14, unique_by=folded)))
    groups = [TreeLabel((next(names),), grouping="shape") for _ in range(2)]
    labels = []
    for _ in range(draw(st.integers(1, 6))):
        above = draw(st.sampled_from([(), *(label.lineage for label in labels)]))
        details = {
            "source_id": draw(st.sampled_from([None, "123084"])),
            "rank": draw(st.sampled_from([None, "genus"])),
            "synonyms": (next(names),) * draw(st.booleans()),
            "groups": draw(st.sampled_from([(), *(group.lineage for group in groups)])),
        }
        labels.append(TreeLabel((*above, next(names)), **details))
    return {label.lineage[-1]: label for label in (*labels, *groups)}


@given(trees())
def test_a_tree_survives_the_label_table(tree):
    assert files.parse("".join(label_table.write([], Context(labels=tree))).encode()).labels == tree


def test_a_file_is_rolled_up_and_an_unknown_label_is_named():
    rows = "filename,x,y,r,label,region_id\na,1,1,9,Ophiura sarsii,1\na,1,1,9,Gorgonocephalus,1\n"
    marked = files.parse(f"{rows}a,5,5,9,litter,2".encode())
    roll_up(marked, TAXONOMY, "class")
    assert [mark.label for mark in marked.marks] == ["Ophiuroidea", "litter"]
    assert marked.notes == ["For want of a class, these labels are used: litter"]
    with pytest.raises(InvalidInputError, match="does not have these labels: squid"):
        roll_up(files.parse(f"{rows}a,5,5,9,squid,2".encode()), TAXONOMY, "class")


@pytest.mark.parametrize(
    "table",
    [
        "filename,label\na.jpg,crab\na.jpg,eel\nb.jpg,eel\nc.jpg,",
        'File;Labels\na.jpg;"crab; eel"\nb.jpg;eel',
        "image_label_id,filename,longitude,label_name,label_hierarchy\n"
        "1,a.jpg,3,crab,crab\n2,a.jpg,3,eel,fish > eel\n3,b.jpg,,eel,fish > eel",
    ],
)
def test_labels_of_whole_images_are_read(table):
    tags = {name: facts.tags for name, facts in files.parse(table.encode()).images.items()}
    assert tags == {"a.jpg": (Tag("crab"), Tag("eel")), "b.jpg": (Tag("eel"),)}


@pytest.mark.parametrize(
    "places", ["xmin,ymin", "x_center,size", "bbox_x,bbox_y", "cx,size", "row,size"]
)
def test_places_in_unknown_columns_are_not_taken_for_labels_of_images(places):
    lack = "points needs column too" if "row" in places else "circles or boxes needs x and y"
    with pytest.raises(InvalidInputError, match=lack):
        files.parse(f"filename,class,{places}\na.jpg,crab,1,1".encode())


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([["Echinodermata"], ["Ophiura sarsii"]], ["Ophiura sarsii"]),
        ([["Ophiura sarsii"], ["star-like"], []], ["Ophiura sarsii"]),
        ([["Ophiura sarsii"], ["Ophioglypha sarsii"]], ["Ophiura sarsii"]),
        ([["Ophiuroidea", "litter"], ["litter", "Ophiura sarsii"]], ["litter", "Ophiura sarsii"]),
        ([["Ophiuroidea", "Ophiura sarsii"]], ["Ophiuroidea", "Ophiura sarsii"]),
        ([["imported", "Ophiura sarsii"], ["novice", "Echinodermata"]], ["Ophiura sarsii"]),
        ([["imported", "Ophiura sarsii"], ["Echinodermata"]], ["Echinodermata"]),
        ([["imported", "Echinodermata"], ["Ophiura sarsii"]], ["Ophiura sarsii"]),
        ([["imported", "Ophiura sarsii"], ["Gorgonocephalus"]], ["Gorgonocephalus"]),
        ([["Echinodermata"], ["Ophiura sarsii"], ["Gorgonocephalus"]], None),
        ([["Gorgonocephalus"], ["star-like"]], None),
        ([["Ophiuroidea", "litter"], ["Ophiura sarsii"]], None),
    ],
)
def test_a_finer_label_refines_a_coarser_one(answers, expected):
    ids = {node.name: node.id for node in TAXONOMY.nodes.values()}
    verdicts = [
        SimpleNamespace(
            agent_id=number,
            agent=SimpleNamespace(kind="imported" if "imported" in names else "person"),
            decision="accept",
            reject_kind=None,
            circle=None,
            confidence=None,
            overrules=False,
            origin="review",
            level="phylum" if "novice" in names else None,
            label_ids=[ids[name] for name in names if name in ids],
        )
        for number, names in enumerate(answers)
    ]
    outcome = consensus(verdicts, TAXONOMY)
    assert outcome.status == ("accepted" if expected else "disputed")
    assert sorted(map(TAXONOMY.name, outcome.label_ids)) == sorted(expected or [])


def test_odd_names_and_other_sources_ids_survive_the_label_table():
    tree = {
        "None": TreeLabel(("None",), source_id="CAAB-25"),
        "a": TreeLabel(("None", "a"), synonyms=("A",)),
    }
    read = files.parse("".join(label_table.write([], Context(labels=tree))).encode()).labels
    assert read == {"None": TreeLabel(("None",)), "a": TreeLabel(("None", "a"))}


def test_at_the_level_object_all_labels_and_none_are_one():
    marked = files.parse(b"filename,x,y,r,label\na,1,1,9,\na,5,5,9,object\na,9,9,9,litter")
    roll_up(marked, TAXONOMY, "Object")
    assert [mark.label for mark in marked.marks] == ["object"] * 3
