"""Encrypted backups of a data folder, and restoring them. docs/backup.md has the rules and the format."""
