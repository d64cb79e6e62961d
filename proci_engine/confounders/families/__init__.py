"""The families a confounder can follow. Each class is all that either method knows about its family."""
