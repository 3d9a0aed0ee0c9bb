"""Teaching the activity network who talks in each frame, from the method's own first pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from classifiers import to_network
from corpus import ONE_THREAD, Sample, audio_of, on_demand
from torch import nn

from diafuse.dsp.units import Floats
from diafuse.methods.fused.activity import DILATIONS, SHARED_UNITS
from diafuse.methods.fused.classifiers import Network, stack
from diafuse.methods.fused.clustering import cluster
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.resegmentation import sections
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, fuse
from diafuse.methods.fused.speakers import Speakers
from diafuse.spatial.frontend import fit

UNITS = 40
STEPS = 12_000
CROP_FRAMES = 200
BATCH_ROWS = 40  # crops times speakers
NO_VOICE_EVERY = 4  # samples

type Example = tuple[Floats, Floats, Floats]  # inputs, alike, truth


class Model(nn.Module):
    """`diafuse.methods.fused.activity.forward`, with gradients and a leading axis for the batch."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, UNITS)
        self.own = nn.ModuleList(nn.Linear(3 * UNITS + SHARED_UNITS, UNITS) for _ in DILATIONS)
        self.all = nn.ModuleList(nn.Linear(UNITS, UNITS) for _ in DILATIONS)
        self.output = nn.Linear(UNITS, 1)

    def forward(self, values: torch.Tensor, alike: torch.Tensor) -> torch.Tensor:
        hidden, frames = self.input(values).relu(), values.shape[2]
        for own, everyone, step in zip(self.own, self.all, DILATIONS, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, step, step))
            neighbours = torch.einsum("bij,bjtu->bitu", alike, hidden[..., :SHARED_UNITS])
            seen = torch.cat([padded[:, :, :frames], hidden, padded[:, :, -frames:], neighbours], dim=-1)
            hidden = hidden + (own(seen) + everyone(hidden.amax(dim=1, keepdim=True))).relu()
        return self.output(hidden)[..., 0]


def examples(sample: Sample, voiced: bool) -> Iterator[tuple[tuple[str, ...], Example]]:
    """Each section's input names and example. One person's clusters are joined, as splits are not its job."""
    segments = sample.segments.only("mfcc", "place")
    similarity = fuse(segments, DEFAULT_WEIGHTING)
    embeddings = on_demand(segments, sample.segments.vectors["voice"] if voiced else None)
    clusters = cluster(similarity, embeddings)
    talk = np.zeros((clusters.max() + 1, len(sample.talk)))
    np.add.at(talk, clusters, sample.shares * segments.seconds[:, None])
    who, labels = np.unique(talk.argmax(axis=1)[clusters], return_inverse=True)
    with audio_of(sample) as audio:
        group = Features(audio, fit(audio, ONE_THREAD), sample.segmentation, segments, embeddings)
        for span, _, _, own in sections(group, Speakers(labels, similarity, False, 1.0), None, ONE_THREAD):
            yield (
                tuple(own.inputs),
                (stack(own.inputs).astype(np.float16), own.alike, sample.talk[who][:, span]),
            )


def train(samples: Sequence[Sample], effort: float) -> Network:
    """Fit the network on random crops; those of a batch have as many speakers each."""
    spatial = (each for each in samples if "place" in each.segments.vectors)
    found = [each for i, sample in enumerate(spatial) for each in examples(sample, i % NO_VOICE_EVERY > 0)]
    names, steps = found[0][0], max(round(STEPS * effort), 20)
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    by_count = defaultdict(list)
    for _, section in found:
        by_count[len(section[0])].append(section)
    pools = list(by_count.values())
    frames = [np.array([section[0].shape[1] for section in pool]) for pool in pools]
    totals = np.array([lengths.sum() for lengths in frames])

    network = Model(len(names))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.1)
    losses = []
    for chosen in rng.choice(len(pools), steps, p=totals / totals.sum()):
        pool, speakers = pools[chosen], len(pools[chosen][0][0])
        picks = rng.choice(len(pool), max(BATCH_ROWS // speakers, 4), p=frames[chosen] / totals[chosen])
        crops = [_crop(pool[pick], rng) for pick in picks]
        values, alike, truth = (torch.tensor(np.stack(part)).float() for part in zip(*crops, strict=True))
        loss = speakers * nn.functional.binary_cross_entropy_with_logits(network(values, alike), truth)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    print(f"activity: {totals.sum()} frames, loss {np.mean(losses[-steps // 10 :]):.3f}")
    return to_network("activity", names, network)


def _crop(section: Example, rng: np.random.Generator) -> Example:
    values, alike, truth = section
    first = rng.integers(values.shape[1] - CROP_FRAMES)
    return values[:, first : first + CROP_FRAMES], alike, truth[:, first : first + CROP_FRAMES]
