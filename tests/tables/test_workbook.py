import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovid_match import BatchError
from bovid_match.tables import spreadsheet, workbook
from bovid_match.tables.batch import read_enrolments


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (42, "General", "42"),
        (42.0, "@", "42"),
        (42, "0000", "0042"),
        (123456, "0000", "123456"),
        (42, '"UK"000000', "UK000042"),
        (12345, r"000\-000", "012-345"),
        (826012345600001, "General", "826012345600001"),
        (826012345600001, "0.00E+00", "826012345600001"),
        (8260123456000010, "0", "8.26E+15"),
        (1234.5, "#,##0.00", "1,234.50"),
        (1234.5, "_([$€-2] * #,##0_);_(* (#,##0)", "€ 1,234"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime(2026, 3, 1), "d/m/yy", "2026-03-01"),
        (" 0042 ", "0", "0042"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, number_format, text):
    assert workbook.shown(value, number_format) == text


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Policies")
    for row in (
        ["Policies 2026"],
        [],
        ["Owner", "Ear Tag", "Face Photo"],
        ["Ann", 42, "a.jpg"],
        [None, 43, "b.jpg"],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "0000"
    sheet.merge_cells("A4:A5")
    sheet["XFD1048576"].number_format = "0"
    return book


def test_a_workbook_as_people_keep_it(book, tmp_path, caplog):
    book["Policies"]["B6"] = "=COUNT(B4:B5)"
    book.save(path := tmp_path / "policies.XLSX")
    expected = [("0042", {"Owner": "Ann"}), ("43", {"Owner": "Ann"})]
    assert [(row.animal, row.columns) for row in read_enrolments(path)] == expected
    assert "cell B6 have no value yet" in caplog.text
    book.copy_worksheet(book["Policies"]).title = "Claims"
    book.save(path)
    with pytest.raises(BatchError, match="Policies and Claims could each be meant"):
        read_enrolments(path)
    assert len(read_enrolments(path, sheet="claims")) == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"A4:A5", b"A4:XFD1000000", "merges more than"),
        (b"<worksheet", b'<!DOCTYPE a [<!ENTITY a "aa">]><worksheet', "damaged"),
        (b"<sheetData>", b"<sheetData>" + b" " * 10**6, "unpacks to over"),
    ],
    ids=["merge", "entity", "size"],
)
def test_a_small_file_cannot_ask_for_all_the_memory(book, old, new, cause):
    book.save(sound := io.BytesIO())
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(bomb := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    with pytest.raises(BatchError, match=cause):
        workbook.sheets(bomb.getvalue(), None, 10**6)


@given(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1))
def test_text_stays_text(text):
    cells = ["0042", "=1+1", "#N/A", text, 0.5]
    [row] = openpyxl.load_workbook(io.BytesIO(spreadsheet.as_workbook([cells]))).active.rows
    assert [(cell.value, cell.data_type) for cell in row] == list(zip(cells, "ssssn", strict=True))
