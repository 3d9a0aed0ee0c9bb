"""From a recording to its frames of speech, described by each stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.dsp import features
from diafuse.dsp.features import HOP, WINDOW
from diafuse.dsp.units import RATE, Bools, Floats, Ints, to_samples
from diafuse.errors import InputError
from diafuse.methods.outcome import to_turns
from diafuse.methods.published.framewise import Frames, principal, standardise
from diafuse.methods.published.spans import hold
from diafuse.methods.published.speech import detect_speech
from diafuse.models.loading import Models
from diafuse.result.turns import Turn
from diafuse.runtime import Progress, Runtime
from diafuse.spatial.beamform import beamform
from diafuse.spatial.frontend import fit
from diafuse.spatial.steering import SCROLL, Steering, steer
from diafuse.streams import Stream
from diafuse.streams.describe import SPATIAL, built_in

BLOCK = 10 * RATE  # samples read at once
FRAMEWISE = ("mfcc", "delay", "level")  # the papers' own streams; any other describes spans
LEVEL_DIMENSIONS = 16  # principal components kept, with more channels than this
DELAY_FLOOR = 0.3  # of the meeting's variance; with less, each turn of a head makes a cluster
WILD_PERCENT = 2  # delays this far into either tail are chance peaks, and are clipped


@dataclass(frozen=True)
class Speech:
    """The frames of speech in a recording, end to end, with what each stream says of them."""

    frames: Ints  # where they lie in the recording, in steps of 10 ms
    names: tuple[str, ...]  # of the streams
    framewise: Mapping[str, Frames]  # those that describe frames, and always "mfcc"
    spanwise: Mapping[str, Callable[[Ints], Frames]]  # the others, which wait to be told their spans
    notes: tuple[str, ...] = ()

    @property
    def starts(self) -> Ints:
        """The positions in `frames` at which a stretch of speech begins."""
        return np.flatnonzero(np.diff(self.frames, prepend=-2) > 1)

    def streams(self, cuts: Ints) -> list[Frames]:
        """Every stream, in the order of `names`. Spans end at pauses and at `cuts`, positions in `frames`."""
        edges = np.union1d(self.starts, np.append(cuts, len(self.frames)))
        return [self.spanwise[n](edges) if n in self.spanwise else self.framewise[n] for n in self.names]

    def turns(self, labels: Ints) -> list[Turn]:
        """Turns from a label for each frame."""
        speakers, rows = np.unique(labels, return_inverse=True)
        active = np.zeros((len(speakers), self.frames.max(initial=0) + 1), bool)
        active[rows, self.frames] = True
        return to_turns(active, HOP / RATE, (WINDOW - HOP) / 2 / RATE)


def extract(
    recording: Recording,
    wanted: Sequence[str | Stream],
    models: Models,
    runtime: Runtime,
    known: Sequence[tuple[float, float]] | None = None,
    *,
    cepstra: int,
    beamformed: bool,
) -> Speech:
    """Find the speech, unless it is `known`, and describe it. The MFCC are of the beamformer or of a mix."""
    frontend, progress = fit(recording, runtime, recording.start), runtime.progress
    streams: dict[str, Stream | None] = {}
    notes = []
    for each in wanted:
        if not isinstance(each, str):
            streams[each.name] = each
        elif each in SPATIAL and recording.channel_count < 2:
            notes.append(f"the {each} stream needs two microphones or more, so it was not used")
        elif each in FRAMEWISE:
            streams[each] = None
        else:
            streams[each] = built_in(each, frontend, models.embedder)
    if not streams:
        raise InputError(f"{recording.name}: has one microphone, which leaves no stream to use; add mfcc")
    own = [name for name, stream in streams.items() if stream is None]

    steering = steer(recording, runtime) if beamformed or "delay" in own else None
    if beamformed and steering:
        mono = beamform(recording, steering, runtime)
    else:
        mono = (frontend.apply(audio).mono for audio in _blocks(recording, progress, "spectrum"))
    sound = _over(mono, lambda x: np.hstack([features.log_energy(x[None]), features.mfcc(x, cepstra)]))
    frames = np.flatnonzero(
        detect_speech(sound[:, 0], sound[:, 1:]) if known is None else _within(known, len(sound))
    )
    if not len(frames):
        return Speech(frames, tuple(streams), {}, {}, tuple(notes))

    framewise = {"mfcc": Frames(standardise(sound[frames, 1:]))}
    if steering and "delay" in own:
        framewise["delay"] = _delays(steering, frames)
    if "level" in own:
        levels = _over(_blocks(recording, progress, "levels"), features.log_energy)[frames]
        framewise["level"] = Frames(standardise(principal(levels, LEVEL_DIMENSIONS)))
    spanwise = {
        n: partial(hold, s, recording, frontend, frames, runtime) for n, s in streams.items() if s is not None
    }
    return Speech(frames, tuple(streams), framewise, spanwise, tuple(notes))


def _within(spans: Sequence[tuple[float, float]], frames: int) -> Bools:
    """The frames that touch any of some spans of seconds: -> (frames,)."""
    inside = np.zeros(frames, bool)
    for start, end in spans:
        inside[max((to_samples(start) - WINDOW // 2) // HOP, 0) : -(-to_samples(end) // HOP)] = True
    return inside


def _delays(steering: Steering, frames: Ints) -> Frames:
    """For each frame, the delays of the beamformer's window whose middle is nearest."""
    rows = (frames * HOP + WINDOW // 2 - SCROLL // 2) // SCROLL
    delays = np.delete(steering.delays, steering.reference, axis=1).astype(np.float32)[rows.clip(0)]
    low, high = np.percentile(delays, [WILD_PERCENT, 100 - WILD_PERCENT], axis=0)
    return Frames(standardise(delays.clip(low, high)), DELAY_FLOOR, held=True)


def _blocks(recording: Recording, progress: Progress, stage: str) -> Iterator[Floats]:
    for start in range(0, recording.samples, BLOCK):
        progress(stage, start / recording.samples)
        yield recording.read(start, min(start + BLOCK, recording.samples))
    progress(stage, 1.0)


def _over(blocks: Iterable[Floats], feature: Callable[[Floats], Floats]) -> Floats:
    """A frame feature of consecutive blocks, as if they were one signal."""
    parts, rest = [], None
    for block in blocks:
        signal = block if rest is None else np.concatenate([rest, block], axis=-1)
        parts.append(feature(signal))
        rest = signal[..., len(parts[-1]) * HOP :]
    return np.vstack(parts) if parts else np.empty((0, 1))
