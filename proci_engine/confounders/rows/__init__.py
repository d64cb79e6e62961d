"""The rows method: the model is shown rows of the table, and gives a distribution for each."""
