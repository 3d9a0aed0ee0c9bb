"""The two pretrained networks, and how they get onto the machine."""
