"""Telephone systems' files that have no header, so that only the name's ending says what they hold."""

import struct
from pathlib import PurePath

from diafuse.audio.decode.files import File
from diafuse.audio.decode.parts import WAV_OPTIONS, Part


def _wav(tag: int, bits: int, rate: int = 8000) -> tuple[bytes, str, dict[str, str]]:
    """A WAV header of one channel, for the codec that has this tag."""
    fmt = struct.pack("<IHHIIHH", 16, tag, 1, rate, rate * bits // 8, max(bits // 8, 1), bits)
    return b"RIFF\xff\xff\xff\xffWAVEfmt %bdata\xff\xff\xff\xff" % fmt, "wav", WAV_OPTIONS


# By suffix, as Asterisk, FreeSWITCH and SoX name them: the header that is missing, the demuxer, its options.
HEADERLESS: dict[str, tuple[bytes, str, dict[str, str]]] = {
    **dict.fromkeys([".ulaw", ".mulaw", ".ulw", ".ul", ".pcmu", ".g711u"], _wav(7, 8)),
    **dict.fromkeys([".alaw", ".alw", ".al", ".pcma", ".g711a"], _wav(6, 8)),
    **dict.fromkeys([".sln", ".slin"], _wav(1, 16)),
    **{f".sln{khz}": _wav(1, 16, 1000 * khz) for khz in (8, 12, 16, 24, 32, 48, 96, 192)},
    ".sln44": _wav(1, 16, 44_100),
    ".vox": _wav(0x10, 4),
    **dict.fromkeys([".g722", ".722"], (b"", "g722", {})),
    **dict.fromkeys([".g723", ".g723_1"], (b"", "g723_1", {})),
    **{f".g726-{8 * bits}": (b"", "g726le", {"code_size": str(bits)}) for bits in (2, 3, 4, 5)},
    ".g729": (b"", "g729", {}),
    ".gsm": (b"", "gsm", {}),
    ".ilbc": (b"#!iLBC30\n", "ilbc", {}),
}
UNSTATED = frozenset({".raw", ".pcm"})  # these do not even say the rate


def headerless(file: File) -> Part | None:
    """The file as its suffix describes it, if that is a telephone system's."""
    if (known := HEADERLESS.get(PurePath(file.name).suffix.lower())) is None:
        return None
    header, demuxer, options = known
    seconds = file.size / int.from_bytes(header[28:32], "little") if demuxer == "wav" else None
    return Part((header, range(file.size)), demuxer, options, seconds)
