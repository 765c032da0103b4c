"""A spreadsheet's one table."""

import io
import zipfile
from pathlib import Path
from typing import Any

from fraudsel.core.errors import InputError, import_extra, nearest
from fraudsel.core.schema import ReadOptions
from fraudsel.data import cells as c
from fraudsel.data import delimited, packing
from fraudsel.data.cells import Cells, Lines, flag
from fraudsel.data.headers import TOP_ROWS, header_of
from fraudsel.data.naming import Wanted, find, fold


def read_workbook(
    path: Path, wanted: Wanted, options: ReadOptions, notes: list[str]
) -> tuple[list[str], list[Cells], Lines]:
    sheets = {name: rows for name, rows in _sheets(path, options.sheet).items() if rows}
    if not sheets:
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    known = wanted.role_names()
    tables = [
        name
        for name, rows in sheets.items()
        if any(fold(str(cell)) in known for row in rows[:TOP_ROWS] for cell in row)
    ]
    if len(tables := tables or list(sheets)) > 1:
        raise InputError(
            f"{path} has several sheets: {c.listing(tables)}. Name one with {flag('sheet', 'NAME')}."
        )
    if len(sheets) > 1:
        notes.append(f"Of the workbook's sheets, only {tables[0]} was read.")
    rows = sheets[tables[0]]
    first = [
        [int(v) if isinstance(v, float) and v.is_integer() else v for v in row] for row in rows[:TOP_ROWS]
    ]
    header, top = header_of(str(path), first, wanted, options.header, notes)
    columns = [_column([row[place] for row in rows[top:]]) for place in range(len(header))]
    return delimited.without_empty(header, columns, range(top + 1, len(rows) + 1))


def _sheets(path: Path, sheet: str | None) -> dict[str, list[list[Any]]]:
    calamine = import_extra("python_calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(_with_errors_as_text(path))
        names = book.sheet_names if sheet is None else [find(sheet, book.sheet_names)]
        if names == [None]:
            raise InputError(f"{path} has no sheet {sheet!r}. {nearest(str(sheet), book.sheet_names)}")
        return {
            str(name): book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except calamine.CalamineError as error:
        raise OSError from error


def _with_errors_as_text(path: Path) -> io.BytesIO:
    """The library reads an error such as #REF! as a blank, which would pass for "no fraud" or "not known"."""
    if not zipfile.is_zipfile(path):
        return io.BytesIO(path.read_bytes())
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as retyped:
        packing.check_size(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            content = archive.read(name)
            is_sheet = name.startswith("xl/worksheets/") and name.endswith(".xml")
            retyped.writestr(name, content.replace(b' t="e"', b' t="str"') if is_sheet else content)
    copy.seek(0)
    return copy


def _column(values: list[Any]) -> Cells:
    """A sheet has only floats, of 15 digits. As text they are typed like a CSV file's cells."""
    long = [value for value in values if isinstance(value, float) and abs(value) >= 1e15]
    if long and all(value % 10 == 0 for value in long):
        values = [f"{v:.14E}" if isinstance(v, float) and abs(v) >= 1e15 else v for v in values]
    return c.text(c.from_objects([None if value == "" else value for value in values]))
