"""Direction models, lines and echo."""

import numpy as np
import pytest
from recordings import RATE, cut, likeness, meeting, noise, solo, turns

import diafuse
from diafuse.audio.recording import open_recording
from diafuse.spatial import directions
from diafuse.spatial.channel_groups import channel_groups

FIRST, *OTHERS = dict.fromkeys(speaker for *_, speaker in turns())


def complex_noise(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64)


@pytest.mark.parametrize("seed", range(3))
def test_posteriors_are_those_of_the_angular_gaussians_density(seed):
    rng = np.random.default_rng(seed)
    roots = complex_noise(rng, 3, 5, 4, 9)  # classes, bins, channels, draws
    scatters, vectors = roots @ roots.conj().mT, directions.directions(complex_noise(rng, 5, 4, 7))
    models = scatters / np.einsum("kfii->kf", scatters)[..., None, None] * 4 + directions.LOADING * np.eye(4)
    distances = np.einsum("fit,kfij,fjt->fkt", vectors.conj(), np.linalg.inv(models), vectors).real
    density = 1 / (np.linalg.det(models).real.T[..., None] * distances**4)
    found = directions.posteriors(vectors, directions.precisions(scatters))
    assert found == pytest.approx(density / density.sum(axis=1, keepdims=True), abs=1e-3)


def test_many_channels_are_narrowed_without_losing_one():
    narrowed = directions.narrow(np.eye(12, dtype=np.float32))
    units = narrowed / np.linalg.norm(narrowed, axis=0)
    assert narrowed.shape == (8, 12)
    assert np.abs(units.T @ units - np.eye(12)).max() < 0.8


def call(distortion=0.0, gain=1.0):
    """The room, with the far end's echo 80 ms late, and the far end."""
    far = solo(*OTHERS)
    played = np.tanh(distortion * far) / distortion if distortion else far
    echo = 0.4 * np.roll(played, 1280) + 0.15 * np.roll(played, 1700)
    return np.stack([solo(FIRST) + gain * echo + noise(len(far), 3e-4), far])


def lines_of(audio):
    with open_recording(audio, sample_rate=RATE) as recording:
        return [line.read(0, line.samples) for line in channel_groups(recording)]


def test_microphones_in_one_room_are_one_line_even_if_one_is_muted_or_late():
    muted, late = meeting()[:2].copy(), meeting()[:2].copy()
    cut(muted[1], 30)[:] = 0
    late[1] = np.roll(late[1], 1500)
    assert [len(lines_of(audio)) for audio in (meeting(), muted, late)] == [1, 1, 1]


def test_a_call_has_two_lines_and_loses_its_echo():
    room, far = lines_of(call())
    assert likeness(call()[0], solo(FIRST)) < 0.93
    assert likeness(room, solo(FIRST)) > 0.99
    assert likeness(far, solo(*OTHERS)) > 0.999


@pytest.mark.parametrize("distortion", [0, 8])
def test_echo_makes_no_speaker_and_no_overlap(distortion):
    dry, echoing = (diafuse.diarize(call(distortion, gain), sample_rate=RATE) for gain in (0, 1))
    assert len(echoing.speakers) == 3
    assert diafuse.score(dry, echoing).der < 3


@pytest.mark.parametrize("speakers", [1, 2, 4])
def test_a_head_count_holds_across_lines(speakers):
    assert len(diafuse.diarize(cut(call(), 0, 40), sample_rate=RATE, speakers=speakers).speakers) == speakers
