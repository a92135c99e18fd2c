"""What the two decoders are trained towards."""
