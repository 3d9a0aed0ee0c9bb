"""Where sound came from: delays, beamforming and direction models."""
