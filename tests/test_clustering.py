"""From segments to speakers, on made-up vectors whose speakers are known."""

from dataclasses import replace

import numpy as np
import pytest

from diafuse.dsp.units import FRAME
from diafuse.methods.fused import config
from diafuse.methods.fused.clustering import cluster
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.head_count import make_up
from diafuse.methods.fused.segmentation import Segmentation, window_borders, window_starts
from diafuse.methods.fused.segments import cut_solo, pair_segments
from diafuse.methods.fused.similarity import fuse
from diafuse.methods.fused.trust import pairs_by_label, pairs_by_score, separations
from diafuse.methods.fused.voice_clustering import cluster_by_voice
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.result.turns import Turn
from diafuse.streams.place import PLACE_PARTS
from diafuse.streams.spectrum import SPECTRUM_PARTS

TURN_FRAMES = WINDOW_FRAMES // 3


def conversation(turns, seed):
    """Similarity, embeddings and each segment's speaker, for people who each have so many turns of 3 s."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.repeat(np.arange(len(turns)), turns))
    order = order[: len(order) // 3 * 3]
    local = np.stack([np.unique(window, return_inverse=True)[1] + 1 for window in order.reshape(-1, 3)])
    best = np.repeat(local, TURN_FRAMES, axis=1) * (np.arange(WINDOW_FRAMES) % TURN_FRAMES < 85)
    classes = np.eye(7, dtype=np.float32)[best]
    starts = window_starts(best.size, WINDOW_FRAMES)
    level = np.tile(np.abs(np.arange(TURN_FRAMES) - 42.0), len(order)).repeat(FRAME)  # a dip halves each turn
    spans = cut_solo(classes, starts, window_borders(starts, best.size), level)
    who = order[spans[:, 0] // TURN_FRAMES]

    def vectors(size, spread):
        rows = rng.normal(size=(len(turns), size))[who] + spread * rng.normal(size=(len(who), size))
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    streams = {"mfcc": vectors(sum(SPECTRUM_PARTS), 1.3), "place": vectors(sum(PLACE_PARTS), 1)}
    segments = pair_segments(Segmentation(best.size, starts, classes), spans, streams)
    voices = vectors(192, 1.1)
    embeddings = Embeddings(segments, lambda own: voices[np.searchsorted(spans[:, 0], own[:, 0])])
    return fuse(segments, "balanced"), embeddings, who


@pytest.mark.parametrize("turns", [[30], [20, 20], [40, 30, 4], [8] * 12, [150, 150, 60, 4]], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_everyone_is_found_and_most_segments_are_never_embedded(turns, seed):
    similarity, embeddings, who = conversation(turns, seed)
    labels = cluster(similarity, embeddings)
    assert labels.max() + 1 == len(set(zip(labels, who, strict=True))) == len(turns)
    assert embeddings.done.mean() < 0.5


@pytest.mark.parametrize("lead", [cluster, cluster_by_voice])
@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
def test_a_head_count_is_met_by_joining_or_parting_whole_people(count, lead):
    similarity, embeddings, who = conversation([15, 12, 9], 0)
    labels = lead(similarity, embeddings, count)
    assert labels.max() + 1 == (count if lead is cluster else min(count, 3))
    assert len(set(zip(labels, who, strict=True))) == max(labels.max() + 1, 3)


@pytest.mark.parametrize("turns", [[30], [40, 30, 4], [8] * 12, [300, 300, 60, 12]], ids=str)
def test_the_voice_alone_finds_everyone_within_its_budget(turns):
    similarity, embeddings, who = conversation(turns, 0)
    labels = cluster_by_voice(fuse(similarity.segments.only("mfcc"), "balanced"), embeddings)
    assert labels.max() + 1 == len(set(zip(labels, who, strict=True))) == len(turns)
    assert embeddings.done.sum() <= max(config.EMBEDDING_BUDGET, len(who) / 4)


def test_counted_speakers_who_were_not_found_take_what_is_cheapest():
    turns = [Turn(0, 9, "0", 0.9), Turn(4, 5, "1", 0.3), Turn(9, 15, "1", 0.9)]
    made = make_up(turns, 4)
    assert [(turn.start, turn.end) for turn in made if turn.speaker not in "01"] == [(4, 4.75), (4.75, 5)]
    assert make_up(turns, 2) == turns


@pytest.mark.parametrize("seed", range(5))
def test_only_a_stream_that_knows_speakers_again_earns_trust(seed):
    similarity, _, who = conversation([8, 7, 5], seed)
    rng, segments = np.random.default_rng(seed), similarity.segments
    noise = rng.normal(size=(len(who), 16))
    streams = {"noise": noise, "drift": noise.cumsum(axis=0), "place": segments.vectors["place"]}
    for pairs in (pairs_by_label(segments, who), pairs_by_score(segments, similarity.spectrum)):
        found = separations(replace(segments, vectors=streams), pairs)
        assert [name for name in found if found[name] >= config.TRUSTED_SEPARATION] == ["place"]
