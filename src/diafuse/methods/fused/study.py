"""The first look at one line: choose its streams, sweep it, and fuse what they say."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from diafuse.audio.protocol import Audio
from diafuse.methods.fused.evidence import DEFAULT_WEIGHTING, Evidence, fuse
from diafuse.methods.fused.local import Segmentation
from diafuse.methods.fused.sweep import sweep
from diafuse.methods.fused.voices import Listener
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.options import Options, Progress
from diafuse.streams import Stream
from diafuse.streams.describe import SPATIAL, built_in, describe
from diafuse.streams.scene import Scene, survey
from diafuse.units import FRAME, RATE, Floats, Ints

DEFAULT_STREAMS = ("mfcc", "place")  # `delay` and `level` add nothing to `place`; `voice` is run on demand
SHORT_SAMPLES = 180 * RATE  # so short a time says little and costs little, so it is heard more closely


@dataclass(frozen=True)
class Study:
    """All that is known of a line before its speakers are."""

    scene: Scene
    segmentation: Segmentation
    vectors: Mapping[str, Floats]  # by stream, (pieces, dimensions)
    evidence: Evidence
    voices: Listener


def study(line: Audio, options: Options, voice_model: Path | None, progress: Progress) -> Study | None:
    """Study a line. None if nobody speaks on it."""
    scene, threads = survey(line, options.threads), options.threads
    names = usable_streams(options, line.channel_count, voice_model)
    short = line.samples <= SHORT_SAMPLES
    if short and line.channel_count == 1 and voice_model and asked_streams(options) is DEFAULT_STREAMS:
        names.append("voice")
    streams = [built_in(name, scene, voice_model) if isinstance(name, str) else name for name in names]

    # Place mends the segmenter's mistakes. With little of it, windows that overlap are worth their cost.
    overlap = 0 if "place" in names and line.channel_count > 2 else WINDOW_FRAMES // (2 if short else 3)
    hop = WINDOW_FRAMES - overlap
    segmentation, pieces, vectors = sweep(scene, streams, hop, threads, partial(progress, "listening"))
    if not len(pieces.spans):
        return None
    evidence = fuse(pieces, vectors, options.weighting or DEFAULT_WEIGHTING)

    def embed(rows: Ints) -> Floats:
        if "voice" in vectors:
            return vectors["voice"][rows]
        voice = built_in("voice", scene, voice_model)
        return describe(voice, scene, pieces.spans[rows] * FRAME, threads, block=1)

    return Study(scene, segmentation, vectors, evidence, Listener(evidence, embed if voice_model else None))


def asked_streams(options: Options) -> tuple[str | Stream, ...]:
    """The streams that should describe every piece."""
    weighted = options.weighting.items() if isinstance(options.weighting, Mapping) else ()
    return options.streams or tuple(name for name, weight in weighted if weight) or DEFAULT_STREAMS


def usable_streams(options: Options, channels: int, voice_model: Path | None) -> list[str | Stream]:
    """Those of them that the microphones and the machine can give. A lone `voice` stays, to fail clearly."""
    usable = [stream for stream in asked_streams(options) if channels > 1 or stream not in SPATIAL]
    return [stream for stream in usable if voice_model or stream != "voice"] or usable
