"""The default method: place says when, voice says who, and each meeting sets its own weights."""
