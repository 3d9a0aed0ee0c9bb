"""File names made from users' text."""

import re

NAME_BYTES = 200  # most file systems allow 255
UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff<>:"/\\|?*]|^[-.]')  # on some system, or in a shell
DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", re.IGNORECASE)  # of Windows


def safe_name(text: str) -> str:
    """A stem that is one plain file's on any system."""
    return DEVICE.sub("_", UNSAFE.sub("_", text.strip())).encode()[:NAME_BYTES].decode(errors="ignore") or "_"
