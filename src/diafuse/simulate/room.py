"""Impulse responses of a shoebox room: image sources for the early part, a diffuse field for the tail."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from diafuse.dsp.units import RATE, Floats

SOUND_SPEED = 343.0  # m/s
MIXING = (0.02, 0.05)  # seconds over which the image sources hand over to the diffuse tail
SINC_REACH = 16  # taps on each side of an arrival; every response is this much late
DECAY = 3 * np.log(10)  # of the amplitude over one reverberation time
TREBLE_HZ = 3000.0  # walls and air absorb more above this,
TREBLE_DECAY = 1.4  # so that the tail dies this much faster
BEAMING_HZ = 1200.0  # a mouth is half way from omnidirectional to cardioid here


@dataclass(frozen=True)
class Room:
    """A room and the microphones in it. Positions are in metres from a corner."""

    size: Floats  # (3,)
    rt60: float  # seconds
    microphones: Floats  # (microphones, 3)

    def responses(self, rng: np.random.Generator, sources: Floats, facing: Floats | None = None) -> Floats:
        """From points near each other to every microphone: (sources, 3) -> (sources, microphones, taps).

        The direct sound has gain 1 at one metre. With `facing`, a unit vector for each source, the sources
        beam their high frequencies as a mouth does.
        """
        early = fft.rfft(self._early(sources, facing), self._taps)
        tail = self._tail(rng, sources)
        if facing is None:
            return fft.irfft(early[0], self._taps) + tail
        beaming = 0.9 * self._hertz / (self._hertz + BEAMING_HZ)
        radiated = np.sqrt((1 - beaming) + beaming**2 / 3)  # RMS of that pattern over the sphere
        return fft.irfft(
            (1 - beaming) * early[0] + beaming * early[1] + radiated * fft.rfft(tail), self._taps
        )

    def _early(self, sources: Floats, facing: Floats | None) -> Floats:
        """Allen and Berkley's images, omnidirectional then cardioid: (1 or 2, sources, microphones, taps)."""
        reach = np.ceil(MIXING[1] * SOUND_SPEED / self.size).astype(int)
        cells = np.stack(np.meshgrid(*(np.arange(-n, n + 1) for n in reach)), axis=-1).reshape(-1, 3)
        mirror = 1 - 2 * (cells % 2)
        images = (cells + 0.5) * self.size + mirror * (sources[:, None] - self.size / 2)
        paths = self.microphones[:, None] - images[:, None]  # (sources, microphones, images, 3)
        metres = np.linalg.norm(paths, axis=-1)
        bounces = np.abs(cells).sum(axis=1)
        source, microphone, image = heard = np.nonzero((metres < MIXING[1] * SOUND_SPEED) | (bounces == 0))
        metres, bounces = metres[heard], bounces[image]

        reflection = np.exp(-DECAY * mean_free_path(self.size) / SOUND_SPEED / self.rt60)  # Eyring
        specular = np.where(bounces, np.sqrt(1 - _diffuse_share(metres / SOUND_SPEED)), 1)
        gains = [reflection**bounces * specular / metres]
        if facing is not None:
            cosine = np.sum(paths[heard] * mirror[image] * facing[source], axis=1) / metres
            gains.append(gains[0] * (1 + cosine) / 2)

        delay = metres[:, None] / SOUND_SPEED * RATE + SINC_REACH
        taps = delay.astype(int) + np.arange(1 - SINC_REACH, SINC_REACH + 1)
        lag = (taps - delay).astype(np.float32)
        pulses = np.sinc(lag) * np.cos(np.pi / 2 / SINC_REACH * lag) ** 2
        shape = (len(sources), len(self.microphones), int(taps.max()) + 1)
        index = np.ravel_multi_index((source[:, None], microphone[:, None], taps), shape).ravel()
        sums = [np.bincount(index, (gain[:, None] * pulses).ravel(), int(np.prod(shape))) for gain in gains]
        return np.array(sums, np.float32).reshape(-1, *shape)

    def _tail(self, rng: np.random.Generator, sources: Floats) -> Floats:
        """Decaying noise, with a diffuse field's coherence between microphones and between sources."""
        shape = (len(self._hertz), len(self.microphones), 2 * len(sources))
        white = (self._microphone_mixer @ rng.standard_normal(shape, np.float32)).view(np.complex64)
        spectra = (_diffuse_mixer(sources, self._hertz) @ white.mT).transpose(1, 2, 0)
        treble = self._hertz**4 / (self._hertz**4 + TREBLE_HZ**4)
        seconds = (np.arange(self._taps, dtype=np.float32) - SINC_REACH) / RATE
        fading = np.exp(-float(DECAY / self.rt60) * seconds)
        tail = fading * fft.irfft(spectra * (1 - treble), self._taps, norm="ortho")
        tail += fading**TREBLE_DECAY * fft.irfft(spectra * treble, self._taps, norm="ortho")
        power = 4 * np.pi * SOUND_SPEED / self.size.prod() / RATE  # that image sources bring in one sample
        return tail * np.sqrt(power / 2 * _diffuse_share(seconds)).astype(np.float32)

    @cached_property
    def _taps(self) -> int:
        """Enough for the tail to fall by 50 dB."""
        return 2 * fft.next_fast_len(int((5 / 6 * self.rt60 + MIXING[1]) * RATE / 2), real=True)

    @cached_property
    def _hertz(self) -> Floats:
        return fft.rfftfreq(self._taps, 1 / RATE).astype(np.float32)

    @cached_property
    def _microphone_mixer(self) -> Floats:
        return _diffuse_mixer(self.microphones, self._hertz)


def mean_free_path(size: Floats) -> float:
    """Metres between reflections: four times the volume over the surface."""
    return float(2 / np.sum(1 / size))


def _diffuse_share(seconds: Floats) -> Floats:
    return np.interp(seconds, MIXING, (0, 1))


def _diffuse_mixer(points: Floats, hertz: Floats) -> Floats:
    """Matrices that give independent noises the coherence sin(kd) / kd: (bins, points, points)."""
    metres = np.linalg.norm(points[:, None] - points, axis=-1)
    coherence = np.sinc(2 / SOUND_SPEED * hertz[:, None, None] * metres)
    return np.linalg.cholesky(coherence + 1e-6 * np.eye(len(points))).astype(np.float32)
