"""Reading a table, describing a study and encoding it as tensors."""
