"""ProCI beside its peers: time, peak memory and accuracy."""
