import pytest

from bovid_match import BatchError
from bovid_match.batch import Row, read_batch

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
        CLEAN.replace("/", "\\").removesuffix(",\n"),
        "note,photo_b,query,photo_a\nx,b.jpg,0042,Kühe/a.jpg\n,,claim 2,c.jpg\n",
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
        ("name,file\n1,a.jpg\n", "no header line with the columns query, photo_a"),
        ("query,photo_a\n", "no rows"),
        ("query,photo_a,photo_a\n1,a,b\n", "two columns named photo_a"),
        ('query,photo_a\n1,"a.jpg\n2,b.jpg\n', "left open"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "not a text file"),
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
