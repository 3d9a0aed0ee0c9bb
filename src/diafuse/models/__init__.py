"""The pretrained networks: which files they are, how they get onto the machine, and how they are run."""
