"""The diarization methods. Each is `run(recording, options, progress) -> Outcome`."""
