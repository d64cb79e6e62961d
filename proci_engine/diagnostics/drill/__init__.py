"""The drill: hide a measured covariate, and see how much of the harm a model undoes."""
