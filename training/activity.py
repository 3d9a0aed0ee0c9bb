"""Teaching the activity network who talks in each frame, from the method's own first pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from corpus import Lesson, audio_of
from torch import nn

from diafuse.dsp.units import Floats
from diafuse.methods.fused.classifiers import Weights
from diafuse.methods.fused.clustering import identify
from diafuse.methods.fused.embeddings import Listener
from diafuse.methods.fused.resegmentation import DILATIONS, MATE_UNITS, gather_cues
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, fuse
from diafuse.spatial.frontend import survey

UNITS = 40
STEPS = 12_000
CROP_FRAMES = 200
BATCH_ROWS = 40  # crops times speakers
NO_VOICE_EVERY, NO_PLACE_EVERY = 4, 9  # lessons

type Example = tuple[Floats, Floats, Floats]  # cues, alike, truth


class Network(nn.Module):
    """`diafuse.methods.fused.resegmentation.forward`, with gradients and a leading axis for the batch."""

    def __init__(self, cues: int) -> None:
        super().__init__()
        self.input = nn.Linear(cues, UNITS)
        self.own = nn.ModuleList(nn.Linear(3 * UNITS + MATE_UNITS, UNITS) for _ in DILATIONS)
        self.all = nn.ModuleList(nn.Linear(UNITS, UNITS) for _ in DILATIONS)
        self.output = nn.Linear(UNITS, 1)

    def forward(self, values: torch.Tensor, alike: torch.Tensor) -> torch.Tensor:
        hidden, frames = self.input(values).relu(), values.shape[2]
        for own, everyone, step in zip(self.own, self.all, DILATIONS, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, step, step))
            mates = torch.einsum("bij,bjtu->bitu", alike, hidden[..., :MATE_UNITS])
            seen = torch.cat([padded[:, :, :frames], hidden, padded[:, :, -frames:], mates], dim=-1)
            hidden = hidden + (own(seen) + everyone(hidden.amax(dim=1, keepdim=True))).relu()
        return self.output(hidden)[..., 0]


def examples(lessons: Sequence[Lesson]) -> Iterator[Example]:
    """Each section's cues. Groups that are one person are joined, since splits are not this network's job."""
    for index, lesson in enumerate(lessons):
        spatial = "place" in lesson.vectors and index % NO_PLACE_EVERY > 0
        streams = {name: lesson.vectors[name] for name in ("mfcc", "place")[: 1 + spatial]}
        evidence = fuse(lesson.pieces, streams, DEFAULT_WEIGHTING)
        embed = lesson.vectors["voice"].__getitem__ if index % NO_VOICE_EVERY else None
        groups = identify(evidence, Listener(evidence, embed))
        talk = np.zeros((groups.max() + 1, len(lesson.talk)))
        np.add.at(talk, groups, lesson.shares * lesson.pieces.seconds[:, None])
        who, labels = np.unique(talk.argmax(axis=1)[groups], return_inverse=True)
        with audio_of(lesson) as audio:
            for cues in gather_cues(survey(audio, 1), lesson.segmentation, evidence, labels, spatial, 1):
                yield cues.values.astype(np.float16), cues.alike, lesson.talk[who][:, cues.span]


def train(sections: Sequence[Example]) -> Weights:
    """Fit the network on random crops; those of a batch have as many speakers each."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    by_count = defaultdict(list)
    for section in sections:
        by_count[len(section[0])].append(section)
    pools = list(by_count.values())
    frames = [np.array([section[0].shape[1] for section in pool]) for pool in pools]
    totals = np.array([lengths.sum() for lengths in frames])

    network = Network(sections[0][0].shape[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEPS, pct_start=0.1)
    losses = []
    for chosen in rng.choice(len(pools), STEPS, p=totals / totals.sum()):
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
    print(f"activity: {totals.sum()} frames, loss {np.mean(losses[-STEPS // 10 :]):.3f}")
    return {name: array.numpy() for name, array in network.state_dict().items()}


def _crop(section: Example, rng: np.random.Generator) -> Example:
    values, alike, truth = section
    first = rng.integers(values.shape[1] - CROP_FRAMES)
    return values[:, first : first + CROP_FRAMES], alike, truth[:, first : first + CROP_FRAMES]
