"""Putting the page together from its template, its scripts, a result and the audio."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from diafuse.formats import native
from diafuse.page.about import about
from diafuse.page.linker import link
from diafuse.page.privacy import shareable
from diafuse.result import PageAudio, Result
from diafuse.result.document import records

AUDIO_PART = 3 << 20  # bytes in each element; browsers limit the length of one string


def dumps(result: Result, audio: PageAudio = True) -> str:
    """The page. Its content security policy lets it run its own script and style, and fetch nothing."""
    mp3 = b""
    if audio is not False:
        from diafuse.page.soundtrack import soundtrack  # needs PyAV

        mp3 = soundtrack(result, audio)
    result = shareable(result.explicit(), with_voices=bool(mp3))
    values = _packed(result) | {"audioStart": result.start if mp3 else None}
    data = json.dumps(values, separators=(",", ":"), default=float).replace("<", r"\u003c")
    style, script = _asset("page.css"), f'"use strict";\n{link("main.js")}'
    digest = hashlib.sha256(data.encode()).digest()
    template = Template(_asset("page.html"))
    return template.substitute(
        name=escape(result.name),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "media-src blob:; img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        contents=_contents(result, mp3),
        about=about(result),
        data=data,
        id=digest[:16].hex(),  # under which the browser keeps the corrections
        key=_base64(digest[16:]),  # with which they are encrypted
        audio_class="" if mp3 else "silent",
        audio="\n".join(
            f'<script type="text/plain" class="audio">{_base64(mp3[first : first + AUDIO_PART])}</script>'
            for first in range(0, len(mp3), AUDIO_PART)
        ),
    )


def _packed(result: Result) -> dict[str, Any]:
    """The result's JSON with the words taken out, as a list for each key, which nearly halves its size."""
    values, columns = native.to_dict(result), {}
    if result.transcript is not None:
        words = list(records(result.transcript))
        keys = dict.fromkeys(key for word in words for key in word)
        columns = {key: [word.get(key) for word in words] for key in keys}
        segments = [segment | {"words": len(segment["words"])} for segment in result.transcript["segments"]]
        values["transcript"] = result.transcript | {"segments": segments}
    return {"result": values, "words": columns}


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
