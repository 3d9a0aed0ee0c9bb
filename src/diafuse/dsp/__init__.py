"""Signal routines, each once: spectra, delays, filterbanks, frames and best paths."""
