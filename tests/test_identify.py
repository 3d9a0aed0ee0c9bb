"""From pieces to speakers, on made-up vectors whose speakers are known."""

import numpy as np
import pytest

from diafuse.methods.fused.evidence import fuse
from diafuse.methods.fused.identify import identify
from diafuse.methods.fused.linking import Groups, find_neighbours
from diafuse.methods.fused.local import Segmentation, cut_solo, pair_pieces, window_borders, window_starts
from diafuse.methods.fused.networks import load_weights
from diafuse.methods.fused.standing import prune
from diafuse.methods.fused.voices import Listener
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.streams.place import PLACE_PARTS
from diafuse.streams.spectrum import SPECTRUM_PARTS

TURN_FRAMES = WINDOW_FRAMES // 3


def conversation(turns, seed):
    """Evidence, embeddings and each piece's speaker, for people who each have so many turns of 3 s."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.repeat(np.arange(len(turns)), turns))
    order = order[: len(order) // 3 * 3]
    slots = np.stack([np.unique(window, return_inverse=True)[1] + 1 for window in order.reshape(-1, 3)])
    best = np.repeat(slots, TURN_FRAMES, axis=1) * (np.arange(WINDOW_FRAMES) % TURN_FRAMES < 85)
    classes = np.eye(7, dtype=np.float32)[best]
    starts = window_starts(best.size, WINDOW_FRAMES)
    spans = cut_solo(classes, starts, window_borders(starts, best.size))
    pieces = pair_pieces(Segmentation(best.size, starts, classes), spans)
    who = order[pieces.spans[:, 0] // TURN_FRAMES]

    def vectors(size, spread):
        rows = rng.normal(size=(len(turns), size))[who] + spread * rng.normal(size=(len(who), size))
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    streams = {"mfcc": vectors(sum(SPECTRUM_PARTS), 1.3), "place": vectors(sum(PLACE_PARTS), 1)}
    return fuse(pieces, streams, "balanced"), vectors(192, 1.1), who


@pytest.mark.parametrize("turns", [[30], [20, 20], [40, 30, 4], [8] * 12, [150, 150, 60, 4]], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_everyone_is_found_and_most_pieces_are_never_embedded(turns, seed):
    evidence, embeddings, who = conversation(turns, seed)
    voices = Listener(evidence, embeddings.__getitem__)
    labels = identify(evidence, voices)
    assert labels.max() + 1 == len(set(zip(labels, who, strict=True))) == len(turns)
    assert voices.vectors.any(axis=1).mean() < 0.5


@pytest.mark.parametrize(("heard", "left"), [(True, 2), (False, 1)])
def test_two_long_groups_with_voices_of_their_own_stand_whatever_the_network_says(heard, left):
    evidence, embeddings, who = conversation([15, 15], 0)
    labels = np.where(np.arange(len(who)) % 2, 2 * who, 2 * who + 1)  # each person in two groups
    groups = Groups(evidence, find_neighbours(evidence), labels, heard * embeddings, load_weights("linking"))
    assert len(prune(groups, load_weights("standing"), bar=100)) == left


def test_someone_whose_sound_changes_half_way_is_not_kept_apart_by_it():
    evidence, embeddings, who = conversation([30], 0)
    late = np.arange(len(who)) > len(who) // 2
    embeddings[late] = embeddings[late, ::-1]
    groups = Groups(evidence, find_neighbours(evidence), late * 1, embeddings, load_weights("linking"))
    assert len(prune(groups, load_weights("standing"), bar=100)) == 1


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
def test_a_head_count_is_met_by_joining_or_parting_whole_people(count):
    evidence, embeddings, who = conversation([15, 12, 9], 0)
    labels = identify(evidence, Listener(evidence, embeddings.__getitem__), count)
    assert labels.max() + 1 == count
    assert len(set(zip(labels, who, strict=True))) == max(count, 3)
