"""Who spoke when in a meeting, from whatever microphones recorded it."""

import os

# ONNX Runtime reports to Microsoft from the moment that it loads, before its own switch can be reached.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
