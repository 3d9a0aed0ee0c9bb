"""The hardships by name, and the chain of devices that a recording passes through."""

import zlib
from collections.abc import Collection

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.simulate import devices

HARDSHIPS = {
    "reverb": "0.9 s of reverberation",
    "noise": "5 dB SNR",
    "turning": "directional talkers who turn their heads",
    "fan": "a fan beside the first microphone, 8 dB under the speech",
    "agc": "automatic gain on each channel",
    "codec": "Opus at 16 kbit/s on each channel",
    "far_noise": "8 dB SNR at the far end of a call or on remote tracks",
    "crosstalk": "more overlap, and people who mostly talk over others",
    "suppression": "noise suppression on each channel",
    "gate": "a noise gate on each channel",
    "clipping": "1% to a third of the samples clipped",
    "latency": "channels that are 1 to 12 ms late, by an amount that jumps",
    "leakage": "electrical crosstalk between channels",
    "joint_stereo": "AAC, MP3 or Opus on pairs of channels; one channel is saved as stereo",
    "telephone": "a telephone line on each channel",
    "music": "music 10 to 25 dB under the talk",
    "hold_music": "10 to 45 s of music in place of talk",
    "noise_channel": "a further channel of noise",
    "delayed_copy": "a further channel that is a late copy of the first",
    "wandering_echo": "a further channel that is the first through an echo that changes",
}
NEED_MUSIC = frozenset({"music", "hold_music"})
ADD_A_CHANNEL = frozenset({"noise_channel", "delayed_copy", "wandering_echo"})  # to the first recorder
PEAK = 0.7  # of each recorder, leaving a codec room to overshoot

# In the order of a signal's way to the file. The level is set between the two.
ELECTRONICS = {
    "noise_channel": devices.noise_channel,
    "delayed_copy": devices.delayed_copy,
    "wandering_echo": devices.wandering_echo,
    "clipping": devices.clipping,
    "suppression": devices.noise_suppression,
    "agc": devices.automatic_gain,
    "gate": devices.noise_gate,
    "latency": devices.jumping_latency,
    "leakage": devices.leakage,
}
CODECS = {"telephone": devices.telephone, "codec": devices.opus, "joint_stereo": devices.joint_stereo}


def generator(seed: int, *names: str) -> np.random.Generator:
    """Random numbers of their own for each purpose, so that adding one hardship changes no other."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def through_devices(audio: Floats, hardships: Collection[str], seed: int) -> Floats:
    """One recorder's (channels, samples) as its file holds them."""
    for name, fault in ELECTRONICS.items():
        if name in hardships:
            audio = fault(audio, generator(seed, name))
    audio *= PEAK / max(audio.max(), -audio.min())
    for name, codec in CODECS.items():
        if name in hardships:
            audio = codec(audio, generator(seed, name))
    return audio
