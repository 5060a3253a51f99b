"""Places steps and frames on Savant's canvas."""
