"""A signal for each speaker: `signals` at 16 kHz for recognition, `tracks` at the recording's own rate."""
