"""One family of file formats a file."""
