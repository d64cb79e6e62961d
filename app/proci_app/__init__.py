"""The ProCI app and command. No statistics and no prompts live here."""
