"""How a result was made, in words for someone who has never heard of diarization."""

from collections.abc import Iterator
from html import escape

from diafuse.result import Result

_STREAMS = {
    "mfcc": "the sound of each voice",
    "voice": "a voice recognition model",
    "delay": "which microphone each voice reaches first",
    "level": "how loud each voice is at each microphone",
    "place": "where in the room each voice comes from",
}


def about(result: Result) -> str:
    """Paragraphs and lists, as HTML."""
    sections = {
        "Speakers were told apart by:": list(_evidence(result)),
        "Recordings:": [_recording(result, index) for index in range(len(result.sources))],
        "Worth knowing:": result.notes,
    }
    html = [
        f"<p>{heading}</p><ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"
        for heading, items in sections.items()
        if items
    ]
    return "\n".join(html) or "<p>The result does not say.</p>"


def _evidence(result: Result) -> Iterator[str]:
    for stream, weight in sorted(result.weights.items(), key=lambda item: -item[1]):
        if weight > 0:
            yield f"{_STREAMS.get(stream, stream)} ({weight:.0%})"
    if result.voice_model and "voice" not in result.weights:
        yield f"{_STREAMS['voice']}, where there was doubt"


def _recording(result: Result, index: int) -> str:
    source = result.sources[index]
    channels = [channel for channel in result.channels if channel.source == index]
    facts = [f"{sum(not c.dropped for c in channels)} of {len(channels)} channels used"] * (len(channels) > 1)
    facts += [f"channel {c.index + 1} left out ({c.dropped})" for c in channels if c.dropped]
    if abs(source.offset) >= 0.05:
        facts.append(f"starts {abs(source.offset):.1f} s {'later' if source.offset > 0 else 'earlier'}")
    if source.drift_ppm:
        facts.append(
            f"its clock ran slightly {'fast' if source.drift_ppm > 0 else 'slow'}, and was corrected"
        )
    return (source.path or "Audio without a file") + ": " * bool(facts) + "; ".join(facts)
