"""Language models behind one interface, and the memory of their replies."""
