"""Formulas that a program wrote and no spreadsheet has evaluated, which calamine reads as empty."""

import io
import re
from contextlib import suppress
from html import unescape
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import ZipFile

# A formula whose value is the empty text has the type "str".
_XLSX = re.compile(
    rb"""<c\b(?![^<>]*t=["']str)[^<>]*>\s*<f\b(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*"""
    rb"(?:<v\s*/>|<v></v>)?\s*</c>"
)
_ODS = re.compile(rb"<table:table-cell(?![^<>]*value)[^<>]*table:formula[^<>]*(?:/>|></table:)")
_ODS_SHEET = re.compile(rb'<table:table\s[^<>]*?table:name="([^"]*)"')


def count_unevaluated(data: bytes, title: str) -> int:
    """The formulas with no stored value on a sheet of an xlsx or ods file that is within limits."""
    if not data.startswith(b"PK"):
        return 0
    archive = ZipFile(io.BytesIO(data))
    if "content.xml" in archive.namelist():
        _, *parts = _ODS_SHEET.split(archive.read("content.xml"))
        titles = (unescape(each.decode(errors="replace")) for each in parts[::2])
        return len(_ODS.findall(dict(zip(titles, parts[1::2], strict=True)).get(title, b"")))
    with suppress(KeyError, ParseError):  # xlsb, whose formulas always have a value
        xml = archive.read(_xlsx_part(archive, title))
        return len(_XLSX.findall(xml)) if b"<f" in xml else 0
    return 0


def _xlsx_part(archive: ZipFile, title: str) -> str:
    """The member of the archive that holds a sheet."""
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    keys = {
        sheet.get("name"): value
        for sheet in sheets
        for name, value in sheet.items()
        if name.endswith("}id")
    }
    target = {link.get("Id"): link.get("Target", "") for link in links}[keys[title]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
