"""All that is known of a channel group before its speakers are: choose its streams, run them, fuse them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.audio.recording import Recording
from diafuse.dsp.excerpts import spread
from diafuse.dsp.units import FRAME, Floats, Ints
from diafuse.errors import InputError
from diafuse.methods.fused import config
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.extraction import extract
from diafuse.methods.fused.non_speech import embeds_like_noise, holds_notes, without_non_speech
from diafuse.methods.fused.segmentation import Segmentation, segment_unmuted, window_starts
from diafuse.methods.fused.segments import Segments
from diafuse.models.loading import Models
from diafuse.models.segmenter import WINDOW_FRAMES, window_span
from diafuse.options import Options
from diafuse.runtime import Runtime, no_progress
from diafuse.spatial.channel_groups import channel_groups
from diafuse.spatial.frontend import Frontend, fit
from diafuse.streams import Stream
from diafuse.streams.describe import SPATIAL, asked_streams, built_in, describe

DEFAULT_STREAMS = ("mfcc", "place")  # `delay` and `level` add nothing to `place`; `voice` is run on demand
MOST_CANDIDATES, TRIAL_WINDOWS = 4, 5  # channels that are compared with the mix, and on how many windows


@dataclass(frozen=True)
class Features:
    """One channel group, ready to be clustered."""

    audio: Audio
    frontend: Frontend
    segmentation: Segmentation
    segments: Segments
    embeddings: Embeddings

    @property
    def seconds(self) -> float:
        """Of solo speech."""
        return float(self.segments.seconds.sum())


def features_by_group(audio: Recording, options: Options, models: Models, runtime: Runtime) -> list[Features]:
    """The features of each channel group with speech; or of all channels, if the options rule groups out."""
    if not usable_streams(options, audio.channel_count, models):
        raise InputError(
            f"{audio.name}: the {asked_streams(options, ())[0]} stream needs two usable channels"
        )

    def with_speech(groups: list[Audio]) -> list[Features]:
        parts = zip(groups, runtime.in_parts(len(groups)), strict=True)
        found = [
            each
            for group, own in parts
            if (each := features(group, options, models, own, audio.start, len(groups)))
        ]
        least = min(config.LEAST_GROUP_SECONDS, config.LEAST_GROUP_SHARE * sum(f.seconds for f in found))
        return [each for each in found if each.seconds >= least]

    found = with_speech(channel_groups(audio) if usable_streams(options, 1, models) else [audio])
    return found if len(found) <= options.most else with_speech([audio])


def features(
    audio: Audio, options: Options, models: Models, runtime: Runtime, origin: float = 0.0, groups: int = 1
) -> Features | None:
    """Those of one of `groups` channel groups, or None if nobody speaks. `origin` is the frontend's."""
    array = _is_array(audio, options, models)
    return _features(audio, fit(audio, runtime, origin), array, groups, options, models, runtime)


def as_one_channel(group: Features, options: Options, models: Models, runtime: Runtime) -> Features:
    """The features again for when place has let us down: in dense windows, and from the clearest signal.

    That is the mix, unless the segmenter finds clearly more speech in one of the channels, as when they clip.
    """
    audio, starts = group.audio, group.segmentation.starts
    mixes = np.vstack([group.frontend.mix, np.eye(audio.channel_count, dtype=np.float32)[:MOST_CANDIDATES]])

    def speech(start: int) -> Floats:
        classes = segment_unmuted(models.segmenter, mixes @ audio.read(*window_span(start)))
        return 1 - classes[..., 0].mean(axis=1)

    found = np.sum(
        list(runtime.map(speech, np.unique(starts[spread(len(starts), TRIAL_WINDOWS)]).tolist())), axis=0
    )
    found[0] *= config.BETTER_CHANNEL
    dense = len(starts) == len(window_starts(group.segmentation.frames, _hop(audio, False, 1)))
    if dense and not found.argmax() and not _is_array(audio, options, models):
        return group
    frontend, quiet = (
        replace(group.frontend, mix=mixes[found.argmax()]),
        replace(runtime, progress=no_progress),
    )
    return _features(audio, frontend, False, 1, options, models, quiet) or group


def _is_array(audio: Audio, options: Options, models: Models) -> bool:
    """Whether there is place enough to mend the segmenter's mistakes, so that it can be run more cheaply."""
    return audio.channel_count > 2 and "place" in usable_streams(options, audio.channel_count, models)


def _hop(audio: Audio, array: bool, groups: int) -> int:
    """Frames between windows. Channel groups share the windows, as each holds only some of the talk."""
    windows, longest = (
        (config.ARRAY_WINDOWS, WINDOW_FRAMES) if array else (config.WINDOWS, config.SPARSEST_HOP)
    )
    return int(np.clip(groups * audio.samples // FRAME // windows, config.DENSEST_HOP, longest))


def _features(
    audio: Audio,
    frontend: Frontend,
    array: bool,
    groups: int,
    options: Options,
    models: Models,
    runtime: Runtime,
) -> Features | None:
    names, embedder = usable_streams(options, audio.channel_count, models), models.embedder
    streams = [built_in(name, frontend, embedder) if isinstance(name, str) else name for name in names]
    hop = _hop(audio, array, groups)
    # Where windows are few, more of the coarse ones do as well in less time.
    segmenter = models.coarse_segmenter if array or hop == config.SPARSEST_HOP else models.segmenter
    segmentation, segments = extract(audio, frontend, segmenter, streams, hop, options.speech, runtime)

    def embed(spans: Ints) -> Floats:
        voice = built_in("voice", frontend, embedder)
        return describe(voice, audio, frontend, spans * FRAME, runtime, block=1)

    calibrated = bool(embedder and embedder.is_campplus)
    find = partial(holds_notes, audio, frontend)
    if embedder and calibrated and not array:
        find = partial(embeds_like_noise, embedder, embed)
    if options.speech is None:
        segmentation, segments = without_non_speech(segmentation, segments, find)
    embeddings = Embeddings(segments, embed if embedder else None, calibrated)
    return Features(audio, frontend, segmentation, segments, embeddings) if segments else None


def usable_streams(options: Options, channels: int, models: Models) -> list[str | Stream]:
    """Those asked for that the microphones and models can give. A lone `voice` stays, to fail clearly."""
    usable = [s for s in asked_streams(options, DEFAULT_STREAMS) if channels > 1 or s not in SPATIAL]
    return [stream for stream in usable if models.embedder or stream != "voice"] or usable
