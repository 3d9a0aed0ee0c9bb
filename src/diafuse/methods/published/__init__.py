"""What the two published methods share: speech detection, frame features and the choice of weights."""
