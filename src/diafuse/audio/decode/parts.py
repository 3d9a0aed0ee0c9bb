"""What FFmpeg is shown of a file: most as they are, but WAV files and files put end to end by their parts.

FFmpeg stops where the first header says, and does not tell whether a WAV file is shorter or longer than that.
"""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from diafuse.audio.decode.files import Extent, File

WAV_OPTIONS = {
    "ignore_length": "1",
    "max_size": str(1 << 18),  # bytes; large packets keep Python out of the way
    "max_probe_packets": "1",  # or looking for a codec hidden in 16-bit samples takes a third of a second
}
WRONG_DELAY = re.compile(rb"\xff.{12,35}(?:Xing|Info).{116}Lav.{18}(\x02[\xf0-\xff])", re.DOTALL)
WAVE64_DATA = b"data" + bytes.fromhex("f3acd3118cd100c04f8edb8a")  # the GUID of its samples
HEAD_BYTES = 1 << 16  # within which a piped file's samples begin
MOST_CHUNKS = 1000  # before a WAV file's samples
SIGNATURES = (b"\x1a\x45\xdf\xa3", b"\x30\x26\xb2\x75", b"caff", b"riff")  # Matroska, ASF, CAF, Wave64
LARGEST_SEARCHED = 1 << 30  # bytes; a larger file of those, or MP4, is a film, whose picture is never read


@dataclass(frozen=True)
class Part:
    """Bytes that FFmpeg can open as one file."""

    extents: tuple[Extent, ...]
    format: str | None = None  # None: FFmpeg finds out
    options: dict[str, str] = field(default_factory=dict)
    seconds: float | None = None  # that it holds, if that is known
    promised: float | None = None  # seconds that its header gives, if that is more


@dataclass(frozen=True)
class _Wav:
    format: bytes  # the "fmt " chunk
    samples: range
    missing: int  # bytes that the header promises beyond those


def parts(file: File) -> list[Part]:
    """The files that were put end to end to make this one, as browser recorders do; usually just one."""
    spans = [range(*ends) for ends in pairwise([*_starts(file), file.size])]
    wavs = [_wav(file, span) for span in spans]
    if not wavs[0]:
        return [Part(_mended(file, span)) for span in spans]
    return [_joined(list(alike)) for _, alike in groupby(filter(None, wavs), lambda wav: wav.format)]


def is_placeholder(size: int) -> bool:
    """Whether a size is of the kind that a writer leaves when it cannot go back: huge, and nearly round."""
    near_limit = any(abs(size - 2**bits) <= 2**bits // 64 for bits in (30, 31, 32, 63, 64))
    round_sizes = (*(2**bits for bits in range(24, 30)), *range(500_000_000, 2**32, 500_000_000))
    return near_limit or any(abs(size - each) <= 256 for each in round_sizes)


def _starts(file: File) -> list[int]:
    """Where the file's own signature stands: at 0, and wherever another file begins."""
    head = file.read(0, 16)
    if head[:4] in (b"RIFF", b"FORM"):
        size = 8 + int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
        if head[8:12] not in (b"WAVE", b"AIFF", b"AIFC") or size == file.size:
            return [0]
        return [at - 8 for at in file.find_all(head[8:12]) if at >= 8 and file.read(at - 8, 4) == head[:4]]
    if head[:4] == b"fLaC" and head[5:8] == b"\0\0\x22":
        return list(file.find_all(head[:8]))
    if (head[:4] in SIGNATURES or head[4:8] == b"ftyp") and file.size < LARGEST_SEARCHED:
        return list(file.find_all(head))
    return [0]


def _mended(file: File, span: range) -> tuple[Extent, ...]:
    """A file with the faults in its header put right."""
    extents: list[Extent] = []
    done = 0
    for at, right in (_true_sizes(file, span) or _true_delay(file, span)).items():
        extents += [span[done:at], right]
        done = at + len(right)
    return (*extents, span[done:])


def _true_sizes(file: File, span: range) -> dict[int, bytes]:
    """By their places, the sizes that AIFF and Wave64 lack if they were written to a pipe."""
    head, size = file.read(span.start, min(HEAD_BYTES, len(span))), len(span)
    if head.startswith(b"FORM" + bytes(4)) and size < 2**32 and (at := head.find(b"SSND" + bytes(4))) > 0:
        return {4: (size - 8).to_bytes(4), at + 4: (size - at - 8).to_bytes(4)}
    if head.startswith(b"riff") and head[16:24] == b"\xff" * 8 and (at := head.find(WAVE64_DATA)) > 0:
        return {16: size.to_bytes(8, "little"), at + 16: (size - at).to_bytes(8, "little")}
    return {}


def _true_delay(file: File, span: range) -> dict[int, bytes]:
    """The same for an MP3 from FFmpeg 9.1, whose header gives LAME's delay of 576 samples as 47.

    Taken at its word, the audio is 529 samples late.
    """
    id3 = file.read(span.start, 10)
    tags = 10 + sum(byte << 7 * n for n, byte in enumerate(id3[:5:-1])) if id3[:3] == b"ID3" else 0
    if not (found := WRONG_DELAY.match(file.read(span.start + tags, 200))):
        return {}
    # Twelve bits of delay, then twelve of padding.
    return {tags + found.start(1): (576 << 4 | found[1][1] & 15).to_bytes(2)}


def _wav(file: File, span: range) -> _Wav | None:
    """A WAV file's format and samples, whatever its header says of their length."""
    head, at, chunks = file.read(span.start, 36), span.start + 12, {}
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:12] != b"WAVE":
        return None
    for _ in range(MOST_CHUNKS):
        if at + 8 > span.stop:
            return None
        name, size, at = file.read(at, 4), _number(file.read(at + 4, 4)), at + 8
        if name == b"data":
            break
        chunks[name] = at, size
        at += size + size % 2
    if name != b"data" or not 16 <= chunks.get(b"fmt ", (0, 0))[1] <= 1 << 16:
        return None
    fmt, held = file.read(*chunks[b"fmt "]), span.stop - at
    size = size if head[:4] == b"RIFF" else _number(head[28:36])
    if size > held:
        return _Wav(fmt, range(at, span.stop), 0 if is_placeholder(size) else size - held)
    after = file.read(at + size, min(9, held - size)).removeprefix(b"\0")[:8]  # padded to an even length
    named = all(32 <= byte < 127 for byte in after[:4]) and _number(after[4:]) < len(span)
    stale = len(after) == 8 and not named and not after.startswith((b"ID3", b"TAG"))
    return _Wav(fmt, range(at, span.stop if stale else at + size), 0)


def _joined(wavs: list[_Wav]) -> Part:
    """WAV files of one format under one header, each cut to whole frames."""
    fmt, frame = wavs[0].format, _number(wavs[0].format[12:14]) or 1
    samples = [wav.samples[: len(wav.samples) // frame * frame] for wav in wavs]
    header = b"RIFF\xff\xff\xff\xffWAVEfmt %b%b%bdata\xff\xff\xff\xff" % (
        len(fmt).to_bytes(4, "little"),
        fmt,
        bytes(len(fmt) % 2),
    )
    size, missing, rate = sum(map(len, samples)), wavs[-1].missing, _bytes_a_second(fmt)
    seconds, promised = (size / rate, (size + missing) / rate) if rate else (None, None)
    return Part((header, *samples), "wav", WAV_OPTIONS, seconds, promised if missing else None)


def _bytes_a_second(fmt: bytes) -> int:
    """For uncompressed samples it is worked out, as writers often get the header's own figure wrong."""
    plain = _number(fmt[:2]) in (1, 3, 6, 7, 0xFFFE)
    channels, rate, bits = _number(fmt[2:4]), _number(fmt[4:8]), _number(fmt[14:16])
    return channels * rate * -(-bits // 8) if plain else _number(fmt[8:12])


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")
