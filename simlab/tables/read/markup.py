"""What calamine does not tell of a sheet, taken from the XML inside an xlsx or ods file."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import fromstring, iterparse

ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
HIDDEN_ROW = re.compile(r'<row r="(\d+)"[^>]* hidden="(?:1|true)"')
FORMULA = re.compile(r'<c r="(\w+)"[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
PER_CENT = re.compile(r'[^"%]*(?<!\\)%.*')  # A sign in quotes, or escaped, scales nothing.
STYLED = re.compile(r'<c r="(\w+)"[^>]* s="(\d+)"')


@dataclass
class Markup:
    hidden: list[int] = field(default_factory=list)
    """Rows, from 1."""
    uncalculated: list[str] = field(default_factory=list)
    """Cells, as in B7."""
    formats: dict[str, str] = field(default_factory=dict)
    """The number format of each cell that has one, or only the per-cent formats."""
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    """In an ods file, the first and last cell of each range that is merged down."""


def read_markup(path: Path, name: str, *, formats: bool) -> Markup:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return _xlsx(archive, name, formats)
            if "content.xml" in archive.namelist():
                return _ods(archive.read("content.xml"), name)
    return Markup()


def _xlsx(archive: zipfile.ZipFile, name: str, formats: bool) -> Markup:
    book = fromstring(archive.read("xl/workbook.xml"))
    (sheet,) = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    key = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    xml = archive.read(target[1:] if target[0] == "/" else f"xl/{target}").decode(errors="replace")
    found = Markup(hidden=list(map(int, HIDDEN_ROW.findall(xml))) if " hidden=" in xml else [])
    # A program that cannot calculate stores 0 or nothing, and asks for a calculation on opening.
    if "<f" in xml and book.find("{*}calcPr[@fullCalcOnLoad]") is not None:
        found.uncalculated = [cell for cell, value in FORMULA.findall(xml) if value in ("", "0")]
    if "xl/styles.xml" in archive.namelist():
        styles = fromstring(archive.read("xl/styles.xml"))
        own = {f.get("numFmtId"): f.attrib["formatCode"] for f in styles.iterfind(".//{*}numFmt")}
        keys = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
        codes = [own.get(key) or BUILT_IN_FORMATS.get(key, "") for key in keys]
        wanted = {str(n): c for n, c in enumerate(codes) if formats or PER_CENT.fullmatch(c)}
        styled = STYLED.findall(xml) if wanted else []
        found.formats = {cell: wanted[style] for cell, style in styled if style in wanted}
    return found


def _ods(content: bytes, name: str) -> Markup:
    found, row = Markup(), 0
    if b"number-rows-spanned" not in content and b"table:visibility" not in content:
        return found
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{ODS}table-row":
            column = 0
            for cell in element:
                if (span := int(cell.get(f"{ODS}number-rows-spanned", 1))) > 1:
                    found.merged.append(((row, column), (row + span - 1, column)))
                column += int(cell.get(f"{ODS}number-columns-repeated", 1))
            if element.get(f"{ODS}visibility", "visible") != "visible":
                found.hidden.append(row + 1)
            row += int(element.get(f"{ODS}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{ODS}table":
            if element.get(f"{ODS}name") == name:
                break
            found, row = Markup(), 0
    return found
