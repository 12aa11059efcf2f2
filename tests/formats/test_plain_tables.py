"""Tables of points and boxes as people make them, and files that only look like those."""

import io

import openpyxl
import pytest

from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.geometry.shapes import Shape
from support.annotation_files import boxes, read, written, zipped

BOX = [("a.jpg", "sea pen", 80, 60, 120, 100)]
POINT = [("a.jpg", "sea pen", 100, 80, 100, 80)]
TENSORFLOW = (
    "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,400,300,sea pen,80,60,120,100\n"
)


@pytest.mark.parametrize(
    "table",
    [
        TENSORFLOW,
        "Image Name;Species;Left;Top;Right;Bottom\na.jpg;sea pen;80,0;60,0;120,0;100,0",
        "Dive 7\n\nfile\tx1\ty1\tx2\ty2\tlabel\na.jpg\t80\t60\t120\t100\tsea pen",
        "image,x0,y0,x1,y1,taxon\na.jpg,80,60,120,100,sea pen",
        "filename,x_center,y_center,w,h,label\na.jpg,100,80,40,40,sea pen",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\nsea pen,80,60,40,40,a.jpg",
        "image,xmin,ymin,xmax,ymax,confidence,class,name\na.jpg,80,60,120,100,0.9,3,sea pen",
        "concept,image,x,y,width,height\nsea pen,a.jpg,80,60,40,40",
        "a.jpg,80,60,120,100,sea pen\nb.jpg,,,,,\n",
        "Dive 7;;;;;\n\nBy:;JB\na.jpg;80;60;120;100;sea pen",
        " ,Label,Area,X,Y,BX,BY,Width,Height\n1,a.jpg:sea pen-1,1256,100.123,80.2,80,60,40,40",
        zipped({"train/_annotations.csv": TENSORFLOW, "test/_annotations.csv": "b.jpg,,,,,"}),
    ],
    ids=range(12),
)
def test_boxes_are_read_however_their_columns_are_named(table):
    assert boxes(read(table)) == BOX


@pytest.mark.parametrize(
    "table",
    [
        "filename,x,y,label\na.jpg,100,80,sea pen",
        "Name,X (px),Y (px),Class\na.jpg,100,80,sea pen",
        "filename,x,y,r,label,shape\na.jpg,100,80,12,sea pen,point",
        "filename,x,y,r,label,shape\na.jpg,100,80,,sea pen,Point",
        "filename,x,y,diameter,label\na.jpg,100,80,,sea pen",
        "filename,x,y,r,label\na.jpg,100,80,,sea pen",
        "filename,x,y,r,g,b,label\na.jpg,100,80,200,10,10,sea pen",
        "photo,cx,cy,confidence,species\na.jpg,100,80,high,sea pen",
        " ,Label,Area,Mean,X,Y,Species\n1,a.jpg:0080-0100,0,12.5,100,80,sea pen",
    ],
)
def test_points_are_points(table):
    marked = read(table)
    assert (boxes(marked), marked.marks[0].shape) == (POINT, Shape.POINT)


def test_a_sheet_is_read_like_its_csv():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["Dive 7"], [], ["Image", "X", "Y", "Species"], ["a.jpg", 100, 80, "sea pen"]):
        book.active.append(row)
    book.save(out)
    assert boxes(read(out.getvalue())) == POINT


@pytest.mark.parametrize(
    ("table", "answer", "expected"),
    [
        ("file,x,y,w,h,label\na.jpg,80,60,40,40,sea pen", "xy=corner", BOX),
        ("image,x,y,width,height,class\na.jpg,100,80,40,40,sea pen", "xy=centre", BOX),
        ("file,x,y,width,height,label\na.jpg,100,80,400,300,sea pen", "xy=point", POINT),
        ("file,x1,y1,x2,y2,label\na.jpg,120,60,80,100,sea pen", "two-points=box", BOX),
        ("file,cx,cy,w,h,label\na.jpg,0.25,0.266667,0.1,0.133333,sea pen", "units=fractions", BOX),
        ("file,row,col,label\na.jpg,80,100,sea pen", "points=animals", POINT),
        (
            " ,Label,X,Y,Class\n1,a.jpg,100.25,80,sea pen",
            "imagej-units=pixels",
            [("a.jpg", "sea pen", 100.25, 80, 100.25, 80)],
        ),
    ],
)
def test_a_table_that_can_mean_two_things_is_asked_about(table, answer, expected):
    with pytest.raises(AmbiguousInputError, match=f"--answer {answer} ") as asked:
        read(table)
    assert answer.partition("=")[2] in asked.value.question.choices
    assert boxes(read(table, answer, images=["a.jpg"])) == expected


def test_a_wrong_or_needless_answer_is_pointed_out():
    with pytest.raises(AmbiguousInputError, match="middle is not an answer to xy"):
        read("file,x,y,w,h\na.jpg,80,60,40,40", "xy=middle")
    assert "no question called yx" in read(TENSORFLOW, "yx=corner").answers.notes()[0]


def test_width_and_height_are_the_images_only_where_they_are_not_the_boxes():
    assert read(TENSORFLOW).images["a.jpg"].size == (400, 300)
    own = "filename,width,height,xmin,ymin,xmax,ymax\na.jpg,40,40,10,10,50,50"
    assert read(own).images["a.jpg"].size is None


def test_a_row_without_a_box_lists_an_empty_image():
    images = read("a.jpg,80,60,120,100,sea pen\nb.jpg,,,,,\n").images
    assert {name: facts.is_reviewed for name, facts in images.items()} == {
        "a.jpg": True,
        "b.jpg": True,
    }


def test_as_many_points_on_every_image_are_not_taken_for_animals():
    rows = "".join(f"{image}.jpg,{10 * n},50,sand\n" for image in "abc" for n in range(1, 26))
    with pytest.raises(AmbiguousInputError, match="points=animals"):
        read(f"filename,x,y,label\n{rows}")
    with pytest.raises(InvalidInputError, match="must not be counted as animals"):
        read(f"filename,x,y,label\n{rows}", "points=samples")


@pytest.mark.parametrize("file_format", [None, "csv"])
@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("Name,Row,Column,Label code\na.jpg,80,100,Sand", "CoralNet"),
        ("name;row;column\na.jpg;80;100", "CoralNet"),
        ("NAME,Date,Latitude,Depth,ROW,COLUMN,LABEL\na.jpg,,,,80,100,Sand", "CoralNet"),
        ("filename,Row,Column,Label code\na.jpg,80,100,Sand", "CoralNet"),
    ],
    ids=range(4),
)
def test_lookalikes_are_refused_by_name_whatever_format_is_given(table, name, file_format):
    with pytest.raises(InvalidInputError, match=name):
        read(table, file_format=file_format)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '"c.txt","a.jpg",60,45,14,10\n0,30\n45,30\n45,0\n0,0\n1\n15,15\n"1","S","Notes",""\n',
            "CPCe.*must not be counted as animals",
        ),
        ("13, 7, 311.0, 89.0, 42.0, 43.0, 0.91, -1, -1, -1\n", "MOT"),
        ("1,1,311,89,42,43,1,1,1\n", "MOT"),
        ("datetime,depth,lon,lat\n2021-01-08 08:48:25,622.8,15.3,67.9", "navigation log"),
        ('<?xml version="1.0"?>\n<gpx version="1.1"></gpx>', "navigation log"),
        (" ,Area,Mean,X,Y\n1,0,12,100,80", "Display label"),
        ("name,xmin,ymin,xmax,ymax\ncrab,1,2,3,4", "no column names the images"),
        ("file,x (m),y (m),label\na.jpg,3,4,crab", "not in pixels"),
        ("file,xmin,ymin,xmax,ymax\na.jpg,80,60,40,40", "line 2: the box has a negative size"),
        ("file,x,y,label\na.jpg,,,crab", "line 2: x is empty"),
    ],
)
def test_other_files_are_refused_with_their_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "data", ["Dear diary", '{"a": 1}', "[1, 2]", "<html></html>", b"\xff\xd8\xff\xe0\0\x10", ""]
)
def test_an_unknown_file_is_told_what_is_read(data):
    with pytest.raises(InvalidInputError, match=r"not recognised.*Pascal VOC \(voc\).*--from"):
        read(data)


def test_a_named_format_overrides_recognition():
    table = "image,x,y,width,height,class\na.jpg,80,60,40,40,sea pen"
    assert boxes(read(table, file_format="FathomNet")) == BOX
    with pytest.raises(
        InvalidInputError, match=r"cannot be read as .*BIIGLE.*like a table of points"
    ):
        read(table, file_format="biigle")
    with pytest.raises(InvalidInputError, match=r"no format called excel\. These are read: csv"):
        read(table, file_format="excel")


@pytest.mark.parametrize(
    ("actual", "named", "message"),
    [
        ("coco", "yolo", "as YOLO.* It looks like COCO"),
        ("voc", "csv", "as a table of points.* It looks like Pascal VOC"),
        ("csv", "metadata", "as a metadata table. It looks like a table of points"),
    ],
)
def test_a_wrongly_named_format_is_told_the_right_one(actual, named, message):
    data = written(actual, read(TENSORFLOW))
    with pytest.raises(InvalidInputError, match=f"^It cannot be read {message}"):
        read(zipped({"a.json": data}) if actual == "coco" else data, file_format=named)


def test_a_file_that_fits_the_named_format_keeps_its_own_complaint():
    with pytest.raises(InvalidInputError, match="line 2: y is 'oops'"):
        read("image,x,y,width,height,class\na.jpg,80,oops,40,40,crab", file_format="fathomnet")


@pytest.mark.parametrize("end", ["Total,1,,", "Sum:,1,100,80\n,,,", ",Total,1,\nMean,,100,80"])
def test_totals_at_the_end_are_left_out(end):
    table = f"Image,Species,X,Y\na.jpg,sea pen,100,80\n\n{end}\n"
    marked = read(table)
    assert boxes(marked) == POINT
    assert marked.notes[0] == "Left out line 4, which is a row of totals"
    with pytest.raises(InvalidInputError, match="line 4 is a row of totals"):
        read(f"{table}b.jpg,crab,5,5")


def test_messages_say_what_to_do_in_excel_and_in_the_app():
    with pytest.raises(InvalidInputError, match=r'save it as "CSV UTF-8", or give the \.xlsx'):
        read("filename;site\na.jpg;Süd".encode("cp1252"))
    with pytest.raises(InvalidInputError, match="choose its format in the form, or give --from"):
        read("Dear diary")
