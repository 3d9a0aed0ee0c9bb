"""Word's DOCX: the paragraphs of the text form, each beginning with its speaker's name."""

import io
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import RGBColor

from diafuse.errors import InputError
from diafuse.formats import paragraphs, prose
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import by_paragraph

GREY = RGBColor(0x66, 0x66, 0x66)


def render(result: Result) -> bytes:
    """`Name: words [time]`. NVivo and MAXQDA code a paragraph by the name that begins it."""
    document = docx.Document()
    about = document.core_properties
    title = one_line(result.name).encode(errors="backslashreplace").decode()  # a file's name may be any bytes
    about.title, about.author, about.comments = title[:255], "diafuse", ""
    about.created = about.modified = datetime.now(UTC)
    document.add_heading(title, 0)
    document.styles.add_style("Speaker", WD_STYLE_TYPE.CHARACTER).font.bold = True
    document.styles.add_style("Time", WD_STYLE_TYPE.CHARACTER).font.color.rgb = GREY

    # Copies of one paragraph: `add_paragraph` searches the whole document each time.
    model = document.add_paragraph()
    for style in ("Speaker", None, "Time"):
        model.add_run(" ", style)
    for said in by_paragraph(result):
        copy = deepcopy(model._p)
        texts = f"{one_line(said.speaker)}:", said.text and f" {said.text}", f" [{prose.when(said)}]"
        for run, text in zip(copy, texts, strict=True):
            run[-1].text = text
        model._p.addprevious(copy)
    document.element.body.remove(model._p)

    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def read(path: Path) -> Result:
    """The result in a document's paragraphs, with any tracked changes accepted."""
    try:
        with path.open("rb") as file:
            body = docx.Document(file).element.body
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except BadZipFile, KeyError, ValueError, SyntaxError:
        raise InputError(f"{path}: not a Word document") from None
    # `Paragraph.text` would skip tracked insertions.
    runs = (
        paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
        for paragraph in body.xpath(".//w:p")
    )
    return paragraphs.parse("\n".join("".join(run.text for run in own) for own in runs), path)
