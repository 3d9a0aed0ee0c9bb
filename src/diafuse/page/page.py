"""Putting the page together from its template, its scripts, a result and the audio."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from html import escape
from importlib.resources import files
from string import Template

from diafuse.formats import native
from diafuse.page.privacy import shareable
from diafuse.result import PageAudio, Result
from diafuse.transcript.utterances import by_segment

SCRIPTS = ("timeline.js", "rename.js", "page.js")
AUDIO_PART = 3 << 20  # bytes in each element; browsers limit the length of one string


def dumps(result: Result, audio: PageAudio = True) -> str:
    """The page. Its content security policy lets it run its own script and style, and fetch nothing."""
    mp3 = b""
    if audio is not False:
        from diafuse.page.soundtrack import soundtrack  # needs PyAV

        mp3 = soundtrack(result, audio)
    result = shareable(result, with_voices=bool(mp3))
    data = {
        "result": native.to_dict(result),
        "lines": [asdict(line) for line in by_segment(result)],
        "audioStart": result.start if mp3 else None,
    }
    style, script = _asset("page.css"), "\n".join(['"use strict";', *map(_asset, SCRIPTS)])
    return Template(_asset("page.html")).substitute(
        name=escape(result.name),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        contents=_contents(result, mp3),
        script_title="Turns" if result.transcript is None else "Transcript",
        decisions="\n".join(_decisions(result)) or '<p class="quiet">This result holds only turns.</p>',
        data=json.dumps(data, separators=(",", ":"), default=float).replace("<", r"\u003c"),
        audio="\n".join(
            f'<script type="text/plain" class="audio">{_base64(mp3[first : first + AUDIO_PART])}</script>'
            for first in range(0, len(mp3), AUDIO_PART)
        ),
    )


def _asset(name: str) -> str:
    return files("diafuse.page").joinpath(name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _hash(source: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(source.encode()).digest())}'"


def _contents(result: Result, mp3: bytes) -> str:
    if not mp3:
        return "This page contains no audio."
    voices = " and the speakers' voice embeddings" if result.embeddings else ""
    return f"This page contains the audio{voices}: share it as you would the recording."


def _decisions(result: Result) -> Iterable[str]:
    """What the run did, as pieces of HTML."""
    if result.method:
        summary = f"Method: {result.method}."
        summary += f" Weighting: {result.weighting}." if result.weighting else ""
        yield f'<p class="quiet">{escape(summary)} {_voice_part(result)}</p>'
    if result.weights:
        weights = [
            (escape(stream), f'<meter value="{weight:.3f}"></meter>', f"{weight:.2f}")
            for stream, weight in result.weights.items()
        ]
        yield _table(("Stream", "Weight", ""), weights)
    if result.sources:
        rows = [
            (escape(s.path or "(no file)"), _used(result, i), f"{s.offset:.3f} s", f"{s.drift_ppm:.0f} ppm")
            for i, s in enumerate(result.sources)
        ]
        yield _table(("Recording", "Channels", "Offset", "Drift"), rows)
    dropped = [
        f"{result.sources[c.source].path or 'The recording'}, channel {c.index + 1}: left out ({c.dropped})"
        for c in result.channels
        if c.dropped
    ]
    if remarks := [*dropped, *result.notes]:
        yield "<ul>" + "".join(f"<li>{escape(remark)}</li>" for remark in remarks) + "</ul>"


def _voice_part(result: Result) -> str:
    if "voice" in result.weights:
        return "The voice model took part as the voice stream."
    if result.voice_model:
        return "The voice model took part without a weight: it only settles doubts about who is who."
    return "No voice model took part."


def _used(result: Result, source: int) -> str:
    used = [not channel.dropped for channel in result.channels if channel.source == source]
    return f"{sum(used)} of {len(used)} used" if used else "joined on"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
