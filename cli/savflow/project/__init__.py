"""A project on disk: its files, drafts, snapshots and git."""
