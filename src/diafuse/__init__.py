"""Who spoke when in a meeting, from whatever microphones recorded it."""
