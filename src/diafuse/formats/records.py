"""Transcripts as JSON for other programs."""

from diafuse.result import Result, jsontext
from diafuse.transcript.utterances import by_segment


def whisperx(result: Result) -> str:
    """The transcript as it came, with a `speaker` on every segment and word, and with `word_segments`."""
    document = dict(result.transcript or {})
    document.setdefault("word_segments", [word for s in document["segments"] for word in s["words"]])
    return jsontext.dumps(document)


def seglst(result: Result) -> str:
    """The segment list of MeetEval and CHiME."""
    return jsontext.dumps(
        [
            {
                "session_id": result.name,
                "speaker": said.speaker,
                "start_time": said.start,
                "end_time": said.end,
                "words": said.text,
            }
            for said in by_segment(result)
        ]
    )
