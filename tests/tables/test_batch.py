from pathlib import Path

import pandas as pd
import pytest

from bovid_match import BatchError, Options
from bovid_match.tables.batch import Row, read_batch, read_enrolments

CLEAN = "query,photo_a,photo_b\n0042,Kühe/a.jpg,b.jpg\nclaim 2,c.jpg,\n"


def read(folder, content, **options):
    (folder / "batch.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_batch(folder / "batch.csv", **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(" ", "\xa0"),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", ",,\n", "\n\n,,\n")),
        "sep=;\nClaims, March;;\n\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("query,photo_a,photo_b", 'Query,"Photo A",PHOTO-B'),
        "Photos of March\n" + CLEAN,
        "photo_b;query;photo_a\nb.jpg;0042;Kühe/a.jpg\n;claim 2;c.jpg\n",
        CLEAN.replace("/", "\\").removesuffix(",\n"),
        "photo_b,query,photo_a\nb.jpg,0042,Kühe/a.jpg\n,claim 2,c.jpg\n",
        CLEAN.replace("query,photo_a,photo_b", "Claim No.,Face Photo,Muzzle image"),
        "Claim #,Photos\n0042,Kühe/a.jpg; b.jpg\nclaim 2,c.jpg\n",
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, content):
    assert read(tmp_path, content) == [
        Row("0042", (tmp_path / "Kühe" / "a.jpg", tmp_path / "b.jpg")),
        Row("claim 2", (tmp_path / "c.jpg",)),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("Cows\nName,Snap\n1,a.jpg\n", "a column for photo. The headings found are: Name, Snap"),
        ("Claim,Case,photo\n1,2,a.jpg\n", "two columns could be the query"),
        ("query,photos\n1,3\n", "none of the columns query, photos names photo files"),
        (b"\xd0\xcf\x11\xe0", "save it as a plain .xlsx"),
        (b"\x00\x00\x81\x8d", "not a text file"),
        ("query,photo_a\n", "no rows"),
        ("query,photo_a,photo_a\n1,a,b\n", "two columns named photo_a"),
        ('query,photo_a\n1,"a.jpg\n2,b.jpg\n', "left open"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "not an .xlsx workbook"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(BatchError, match=cause):
        read(tmp_path, content)


def test_a_bad_row_spoils_only_itself(tmp_path):
    rows = read(
        tmp_path, "query,photo_a,animal\n1,,7\n2,a,b,7\n3,a.jpg,\n4,a.jpg,007\n", with_animal=True
    )
    assert [row.problem[:16] for row in rows] == [
        "line 2 names no ",
        "line 3 has more ",
        "line 4 has no an",
        "",
    ]
    assert rows[3].animal == "007"


@pytest.mark.parametrize(
    "rows",
    [
        '1,a.jpg,"lame\n2,b.jpg,\n3,c.jpg,',
        '1,a.jpg,"\n2,b.jpg,"\n3,c.jpg,',
        '1,a.jpg,"lame\n2,b.jpg,horns 6"\n3,c.jpg,',
        '"1,a.jpg,lame',
        '1,a.jpg,"lame\n' + "2,b.jpg,\n" * 20_000,
    ],
    ids=["open", "ditto", "inches", "last row", "long"],
)
def test_a_stray_quote_that_swallows_rows_is_named(tmp_path, rows):
    with pytest.raises(BatchError, match="quotation mark is left open on line 3"):
        read(tmp_path, f"query,photo_a,note\n0,z.jpg,\n{rows}")


def test_notes_may_hold_quotes_commas_and_line_breaks(tmp_path):
    rows = read(tmp_path, 'note,query,photo_a\n"lame,\nleft, hind",1,a.jpg\n6" horns,2,b.jpg\n')
    assert [(row.query, row.photos[0].name) for row in rows] == [("1", "a.jpg"), ("2", "b.jpg")]


def test_every_photo_column_is_used_or_named(tmp_path, caplog):
    [row] = read(
        tmp_path,
        "query,photo_a,photo_face2,Photo (muzzle),photos,photographer,old_photo,photo_date\n"
        "1,a.jpg,b.JPG,c.heic,3,J. Smith,d.jpg,1.2.2026\n",
    )
    assert sorted(photo.name for photo in row.photos) == ["a.jpg", "b.JPG", "c.heic"]
    assert [text.split(": ")[1] for text in sorted(caplog.messages)] == [
        "column 7 (old_photo) is not used",
        "column 8 (photo_date) is not used",
    ]


def test_headings_are_named_and_the_rest_is_kept(tmp_path):
    text = "ID,Beast,Snap,Owner photo,Owner,owner,\n1,007,a.jpg,me.jpg,Ann,Bob,x\n"
    [row] = read(tmp_path, text, with_animal=True, columns={"animal": "beast", "photo_a": "Snap"})
    assert (row.animal, row.photos, row.query[-6:]) == ("007", (tmp_path / "a.jpg",), "line 2")
    assert list(row.columns.items()) == [
        *(("ID", "1"), ("Owner photo", "me.jpg"), ("Owner", "Ann")),
        *(("owner column 6", "Bob"), ("column 7", "x")),
    ]
    with pytest.raises(BatchError, match=r"a column for animal.*Beast"):
        read(tmp_path, text, with_animal=True, columns={"animal": "Baest", "photo": "Snap"})


@pytest.mark.parametrize(
    ("header", "cells"),
    [("box", '";1,2,3,4"'), ("box", "auto; 1 2 3 4"), ("box_a,box_b", ',"1,2,3,4"')],
)
def test_boxes_go_with_their_photos(tmp_path, header, cells):
    [row] = read(tmp_path, f"query,photo_a,photo_b,{header}\n1,a.jpg,b.jpg,{cells}\n")
    assert Options(box=row.boxes).boxes == [None, [1, 2, 3, 4]]


def test_rows_and_data_frames():
    rows = [
        {"Ear Tag": "007", "photo": Path("a.jpg"), "owner": "Ann"},
        {"Ear Tag": "007", "photo": ["b.jpg", "c.jpg"]},
        {"Ear Tag": "008", "photo": "d.jpg", "owner": "Bob"},
        {"Ear Tag": "008", "photo": "e.jpg", "owner": "Cy"},
        {"Ear Tag": 9, "photo": "f.jpg"},
    ]
    first, second, third = read_enrolments(rows)
    assert first == Row(
        "", tuple(map(Path, ["a.jpg", "b.jpg", "c.jpg"])), "007", columns={"owner": "Ann"}
    )
    assert ("two values of owner" in second.problem, "lost its zeros" in third.problem) == (
        True,
        True,
    )
    assert read_enrolments(pd.DataFrame(rows)) == [first, second, third]


def test_rare_characters_are_not_taken_for_another_encoding(tmp_path):
    [row] = read(tmp_path, "query,photo,owner\n1,a.jpg,绊阂测爆绊阂测\n")
    assert row.columns == {"owner": "绊阂测爆绊阂测"}
