"""The diarization methods. Each is `run(recording, options, models, runtime) -> Outcome`."""
