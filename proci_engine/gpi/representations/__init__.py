"""What a generative model makes of each text or image, as a vector."""
