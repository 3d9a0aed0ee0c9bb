"""ELAN's annotation format, EAF 3.0: a tier for each speaker."""

import mimetypes
from itertools import count
from pathlib import PurePath
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from diafuse.formats.sources import file_name
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import by_tier

DOCUMENT = {
    "AUTHOR": "diafuse",
    "DATE": "1970-01-01T00:00:00Z",  # required; fixed so that the same result gives the same file
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def dumps(result: Result) -> str:
    """An annotation for each turn, which holds its words if there is a transcript."""
    root = Element("ANNOTATION_DOCUMENT", DOCUMENT)
    header = SubElement(root, "HEADER", TIME_UNITS="milliseconds")
    _link_media(header, result)
    time_order = SubElement(root, "TIME_ORDER")

    slots: list[tuple[int, str]] = []  # each annotation has two of its own, so that it can be moved alone
    numbers = count(1)
    for speaker, turns in by_tier(result).items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="speech", PARTICIPANT=speaker, TIER_ID=speaker)
        for turn in turns:
            number = next(numbers)
            first, last = f"ts{2 * number - 1}", f"ts{2 * number}"
            slots += [(round(turn.start * 1000), first), (round(turn.end * 1000), last)]
            links = {"ANNOTATION_ID": f"a{number}", "TIME_SLOT_REF1": first, "TIME_SLOT_REF2": last}
            annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", links)
            SubElement(annotation, "ANNOTATION_VALUE").text = turn.text
    for milliseconds, slot in sorted(slots):
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(milliseconds))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="speech", TIME_ALIGNABLE="true")

    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _link_media(header: Element, result: Result) -> None:
    """Link the files that run from time 0, by name alone: ELAN looks beside the document, or asks."""
    for source in result.sources:
        if source.path and source.offset <= 0:
            name = one_line(file_name(source.path))
            kind = mimetypes.guess_type(f"x{PurePath(name).suffix}")[0] or "audio/*"
            url = quote(name, errors="replace")
            link = {"MEDIA_URL": f"file:///{url}", "RELATIVE_MEDIA_URL": f"./{url}", "MIME_TYPE": kind}
            SubElement(header, "MEDIA_DESCRIPTOR", link, TIME_ORIGIN=str(round(-source.offset * 1000)))
