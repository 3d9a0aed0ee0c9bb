"""All that is known of a channel group before its speakers are: choose its streams, run them, fuse them."""

from dataclasses import dataclass

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.errors import InputError
from diafuse.methods.fused import config
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.extraction import extract
from diafuse.methods.fused.segmentation import Segmentation
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, Similarity, fuse
from diafuse.models.loading import Models
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.options import Options
from diafuse.runtime import Runtime
from diafuse.spatial.channel_groups import channel_groups
from diafuse.spatial.frontend import Frontend, fit
from diafuse.streams import Stream
from diafuse.streams.describe import SPATIAL, asked_streams, built_in, describe

DEFAULT_STREAMS = ("mfcc", "place")  # `delay` and `level` add nothing to `place`; `voice` is run on demand


@dataclass(frozen=True)
class Features:
    """One channel group, ready to be clustered."""

    audio: Audio
    frontend: Frontend
    segmentation: Segmentation
    similarity: Similarity
    embeddings: Embeddings

    @property
    def seconds(self) -> float:
        """Of solo speech."""
        return float(self.similarity.segments.seconds.sum())


def features_by_group(
    audio: Audio, name: str, options: Options, models: Models, runtime: Runtime
) -> list[Features]:
    """The features of each channel group with speech; or of all channels, if the options rule groups out."""
    if not usable_streams(options, audio.channel_count, models):
        raise InputError(f"{name}: the {asked_streams(options, ())[0]} stream needs two usable channels")

    def with_speech(groups: list[Audio]) -> list[Features]:
        found = [each for group in groups if (each := features(group, options, models, runtime))]
        least = min(config.LEAST_GROUP_SECONDS, config.LEAST_GROUP_SHARE * sum(f.seconds for f in found))
        return [each for each in found if each.seconds >= least]

    found = with_speech(channel_groups(audio) if usable_streams(options, 1, models) else [audio])
    return found if len(found) <= options.most else with_speech([audio])


def features(audio: Audio, options: Options, models: Models, runtime: Runtime) -> Features | None:
    """One channel group's features. None if nobody speaks in it."""
    frontend, embedder = fit(audio, runtime), models.embedder
    names = usable_streams(options, audio.channel_count, models)
    short = audio.samples <= config.SHORT_SECONDS * RATE
    if short and audio.channel_count == 1 and embedder and not asked_streams(options, ()):
        names.append("voice")
    streams = [built_in(name, frontend, embedder) if isinstance(name, str) else name for name in names]

    # Place mends the segmenter's mistakes. With little of it, windows that overlap are worth their cost.
    overlap = 0 if "place" in names and audio.channel_count > 2 else WINDOW_FRAMES // (2 if short else 3)
    segmentation, segments = extract(
        audio, frontend, models.segmenter, streams, WINDOW_FRAMES - overlap, runtime
    )
    if not segments:
        return None
    similarity = fuse(segments, options.weighting or DEFAULT_WEIGHTING)

    def embed(rows: Ints) -> Floats:
        voice = built_in("voice", frontend, embedder)
        return describe(voice, audio, frontend, segments.spans[rows] * FRAME, runtime, block=1)

    return Features(
        audio, frontend, segmentation, similarity, Embeddings(similarity, embed if embedder else None)
    )


def usable_streams(options: Options, channels: int, models: Models) -> list[str | Stream]:
    """Those asked for that the microphones and models can give. A lone `voice` stays, to fail clearly."""
    usable = [s for s in asked_streams(options, DEFAULT_STREAMS) if channels > 1 or s not in SPATIAL]
    return [stream for stream in usable if models.embedder or stream != "voice"] or usable
