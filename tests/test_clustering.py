"""From segments to speakers, on made-up vectors whose speakers are known."""

import numpy as np
import pytest

from diafuse.methods.fused.classifiers import load_network
from diafuse.methods.fused.clustering import cluster
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.counting import prune
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.segmentation import Segmentation, window_borders, window_starts
from diafuse.methods.fused.segments import cut_solo, pair_segments
from diafuse.methods.fused.similarity import fuse
from diafuse.methods.fused.statistics import find_neighbours
from diafuse.models.segmenter import WINDOW_FRAMES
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
    spans = cut_solo(classes, starts, window_borders(starts, best.size))
    who = order[spans[:, 0] // TURN_FRAMES]

    def vectors(size, spread):
        rows = rng.normal(size=(len(turns), size))[who] + spread * rng.normal(size=(len(who), size))
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    streams = {"mfcc": vectors(sum(SPECTRUM_PARTS), 1.3), "place": vectors(sum(PLACE_PARTS), 1)}
    return (
        fuse(pair_segments(Segmentation(best.size, starts, classes), spans, streams), "balanced"),
        vectors(192, 1.1),
        who,
    )


@pytest.mark.parametrize("turns", [[30], [20, 20], [40, 30, 4], [8] * 12, [150, 150, 60, 4]], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_everyone_is_found_and_most_segments_are_never_embedded(turns, seed):
    similarity, embeddings, who = conversation(turns, seed)
    voices = Embeddings(similarity, embeddings.__getitem__)
    labels = cluster(similarity, voices)
    assert labels.max() + 1 == len(set(zip(labels, who, strict=True))) == len(turns)
    assert voices.vectors.any(axis=1).mean() < 0.5


@pytest.mark.parametrize(("embedded", "left"), [(True, 2), (False, 1)])
def test_two_long_clusters_with_voices_of_their_own_are_kept_whatever_the_network_says(embedded, left):
    similarity, embeddings, who = conversation([15, 15], 0)
    labels = np.where(np.arange(len(who)) % 2, 2 * who, 2 * who + 1)  # each person in two clusters
    clusters = Clusters(
        similarity, find_neighbours(similarity), labels, embedded * embeddings, load_network("merging")
    )
    assert len(prune(clusters, load_network("counting"), bar=100)) == left


def test_someone_whose_sound_changes_half_way_is_not_kept_apart_by_it():
    similarity, embeddings, who = conversation([30], 0)
    late = np.arange(len(who)) > len(who) // 2
    embeddings[late] = embeddings[late, ::-1]
    clusters = Clusters(
        similarity, find_neighbours(similarity), late * 1, embeddings, load_network("merging")
    )
    assert len(prune(clusters, load_network("counting"), bar=100)) == 1


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
def test_a_head_count_is_met_by_joining_or_parting_whole_people(count):
    similarity, embeddings, who = conversation([15, 12, 9], 0)
    labels = cluster(similarity, Embeddings(similarity, embeddings.__getitem__), count)
    assert labels.max() + 1 == count
    assert len(set(zip(labels, who, strict=True))) == max(count, 3)
