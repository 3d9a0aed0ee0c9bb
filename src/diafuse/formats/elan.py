"""ELAN's annotation format, EAF 3.0: a tier for each speaker."""

import mimetypes
from itertools import count
from pathlib import Path, PurePath
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from diafuse.errors import InputError
from diafuse.formats.entries import entry, result_of
from diafuse.formats.sources import file_name
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.names import is_anonymous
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
    """Link the files that run from time 0, by name alone: ELAN looks beside the document, or asks.

    Its URLs are paths after `file://`, in which it decodes no percent escapes.
    """
    for source in result.sources:
        if source.path and source.offset <= 0:
            name = file_name(source.path)
            name = name if name.isprintable() else one_line(name)
            kind = mimetypes.guess_type(f"x{PurePath(name).suffix}")[0] or "audio/*"
            kind = (
                "audio/x-wav" if "wav" in kind else kind
            )  # the only spelling for which ELAN draws a waveform
            link = {"MEDIA_URL": f"file:///{name}", "RELATIVE_MEDIA_URL": f"./{name}", "MIME_TYPE": kind}
            SubElement(header, "MEDIA_DESCRIPTOR", link, TIME_ORIGIN=str(round(-source.offset * 1000)))


def parse(text: str, path: Path) -> Result:
    """Each independent tier is a speaker. Dependent tiers, such as translations, are named in a note."""
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"{path}: not valid XML: {error}") from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError(f"{path}: not an ELAN document")
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE", "") for slot in root.iter("TIME_SLOT")}
    entries, dependent = [], []
    for tier in root.iter("TIER"):
        name, participant = tier.get("TIER_ID", ""), tier.get("PARTICIPANT", "").strip()
        if tier.get("PARENT_REF"):
            dependent.append(name)
            continue
        # diafuse writes the speaker as both, and people correct the one that they see.
        renamed = root.get("AUTHOR") == DOCUMENT["AUTHOR"] and not is_anonymous(name)
        speaker = name if renamed or not participant else participant
        for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
            where = f"{path}: tier {name!r}, annotation {annotation.get('ANNOTATION_ID')}"
            times = [slots.get(annotation.get(f"TIME_SLOT_REF{i}"), "") for i in (1, 2)]
            if not all(map(str.isdecimal, times)):
                raise InputError(f"{where}: is not aligned to a time")
            start, end = (float(time) / 1000 for time in times)
            entries.append(entry(start, end, speaker, annotation.findtext("ANNOTATION_VALUE", ""), where))
    notes = [f"{path.name}: dependent tiers were left out: {', '.join(dependent)}"] * bool(dependent)
    return result_of(entries, path, notes)
