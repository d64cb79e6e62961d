"""Statistics: tensors in, frozen results out."""
