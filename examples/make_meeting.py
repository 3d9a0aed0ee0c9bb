"""Make the example meeting: speak a dialogue with Piper, and record it in a simulated room.

Needs `pip install "piper-tts[alignment]"`, and downloads three voices (240 MB).
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from diafuse.dsp.features import HOP
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE, to_samples
from diafuse.formats import rttm
from diafuse.simulate import setups
from diafuse.simulate.conversation import Phrase, reference
from diafuse.simulate.hardships import through_devices
from diafuse.simulate.meeting import Meeting
from diafuse.simulate.scene import Scene
from diafuse.simulate.sound_files import write_audio
from diafuse.simulate.speech import LEVEL, LONGEST_PAUSE, speech_frames

SEED = 0
STEP = 2**-11  # 12-bit samples lose nothing above the noise, and keep the file under 4 MB
REPOSITORY, REVISION = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"
VOICES = {
    "Linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "John": "en/en_US/john/medium/en_US-john-medium.onnx",
    "Cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
HUM, HUM_PHONEMES, HUM_SECONDS = "Mm-hm.", "[[əmhˈʌm]]", 0.3  # noqa: RUF001 (IPA)

# Who, how many seconds after everyone so far has finished (negative: before), and what.
DIALOGUE = [
    ("Linda", 0.8, "Good morning, both. The garden opens in three weeks, so let's see what is left to do."),
    ("John", 0.5, "The raised beds are finished. We still need soil, and nobody has ordered any seeds."),
    ("Cori", -0.6, "I ordered them on Friday. Beans, carrots, and far too many tomatoes."),
    ("Linda", 0.6, "Wonderful. What about water?"),
    (
        "John",
        0.4,
        "That is our real problem. The nearest tap is behind the library, ninety meters away. "
        "We could run a hose across the car park, but people would drive over it every day. "
        "So I would rather collect rain from our own roof.",
    ),
    ("Cori", -6.0, HUM),
    ("Cori", 0.7, "Would rain be enough in August? Last summer we had five dry weeks."),
    ("John", -0.5, "With two large barrels, probably."),
    ("Linda", 0.5, "How much would they cost? We have about four hundred left, and half goes on soil."),
    (
        "Cori",
        0.3,
        "My brother runs our local brewery, and they give old barrels away. "
        "I can ask him tonight, if somebody lends me a van.",
    ),
    ("Linda", -3.6, "Oh, that's perfect."),
    ("John", 0.4, "Take mine. I only need it back by Sunday."),
    (
        "Linda",
        1.1,
        "Then we agree. Cori finds barrels, John fixes the gutter, and I will write to our neighbors. "
        "Shall we meet again next Tuesday?",
    ),
    ("Cori", 0.3, "Tuesday suits me. I'll bring cake."),
    ("John", -0.3, "Then I will certainly come."),
]


@dataclass(frozen=True)
class Sentence:
    text: str
    audio: np.ndarray  # (samples,), with no silence at either end
    words: list[tuple[str, float, float]]  # with their start and end in seconds from the first sample


def say(voice: PiperVoice, text: str, length_scale: float = 1.0) -> Sentence:
    """Speak one sentence. Word times come from the durations that the voice gave its phonemes."""
    config = SynthesisConfig(length_scale=length_scale)
    [chunk] = voice.synthesize(HUM_PHONEMES if text == HUM else text, config, include_alignments=True)
    audio = soxr.resample(chunk.audio_float_array, chunk.sample_rate, RATE)
    frames = audio[: len(audio) // HOP * HOP].reshape(-1, HOP)
    speech = speech_frames(frames)
    first, stop = runs(speech).ravel()[[0, -1]] * HOP
    if text == HUM and stop - first != to_samples(HUM_SECONDS):
        return say(voice, text, length_scale * (to_samples(HUM_SECONDS) / (stop - first)) ** 0.5)

    phonemes = chunk.phoneme_alignments
    edges = np.cumsum([0, *(phoneme.num_samples for phoneme in phonemes)]) / chunk.sample_rate
    edges = np.clip(edges - first / RATE, 0, (stop - first) / RATE)
    spans = runs(np.array([phoneme.phoneme not in "^$ ,.?" for phoneme in phonemes]))
    if len(spans) != len(text.split()):
        raise SystemExit(f"Piper runs words together; reword {text!r} ({''.join(chunk.phonemes)})")
    words = [(word, *edges[span]) for word, span in zip(text.split(), spans, strict=True)]
    return Sentence(text, audio[first:stop] * (LEVEL / frames[speech].std()), words)


def phrases_of(sentence: Sentence, start: int, speaker: int) -> list[Phrase]:
    """The sentence, cut where a pause is too long to count as speech."""
    speech = speech_frames(sentence.audio.reshape(-1, HOP))
    for first, stop in runs(~speech):
        speech[first:stop] = stop - first <= to_samples(LONGEST_PAUSE) // HOP
    return [Phrase(start + a, speaker, sentence.audio[a:b]) for a, b in (runs(speech) * HOP).tolist()]


def segment(sentence: Sentence, start: float) -> dict:
    """The sentence as Whisper would write it."""
    words = [
        {"word": f" {word}", "start": round(start + begins, 2), "end": round(start + ends, 2)}
        for word, begins, ends in sentence.words
    ]
    return {"start": words[0]["start"], "end": words[-1]["end"], "text": f" {sentence.text}", "words": words}


def load(name: str) -> PiperVoice:
    model, config = (hf_hub_download(REPOSITORY, name + end, revision=REVISION) for end in ("", ".json"))
    return PiperVoice.load(model, config, include_alignments=True)


def main() -> None:
    onnxruntime.set_seed(SEED)
    voices = {speaker: load(name) for speaker, name in VOICES.items()}
    phrases, segments, finished = [], [], 0
    for speaker, wait, line in DIALOGUE:
        start = finished + to_samples(wait)
        for text in re.split(r"(?<=[.?]) ", line):
            sentence = say(voices[speaker], text)
            phrases += phrases_of(sentence, start, list(VOICES).index(speaker))
            segments.append(segment(sentence, start / RATE))
            finished = max(finished, start + len(sentence.audio))
            start += len(sentence.audio) + to_samples(0.2)

    scene = Scene(np.random.default_rng(SEED), phrases, len(VOICES), finished + RATE)
    scene.rt60, scene.snr = 0.35, 25.0
    (audio,) = setups.table(scene)
    meeting = Meeting((through_devices(audio, (), 0),), reference(scene.phrases, list(VOICES)))

    folder = Path(__file__).parent
    write_audio(folder / "meeting.flac", STEP * np.round(meeting.recorders[0] / STEP))
    (folder / "meeting.rttm").write_text(rttm.dumps("meeting", meeting.turns), encoding="utf-8")
    segments = [{"id": i, **own} for i, own in enumerate(sorted(segments, key=lambda own: own["start"]))]
    transcript = {"text": "".join(own["text"] for own in segments), "segments": segments, "language": "en"}
    (folder / "meeting.json").write_text(json.dumps(transcript, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
