"""The experiments of the ProCI paper, for any model."""
