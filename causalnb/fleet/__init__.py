"""One analysis over many machines, each a task of its own, and their ranking."""
