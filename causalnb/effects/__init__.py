"""How strong each link is, and when that changed: matching, the timeline, refutation and changes."""
