"""Device, seeds, errors, progress, paths and parallel work."""
