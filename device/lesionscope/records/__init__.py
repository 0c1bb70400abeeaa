"""What the kiosk keeps: records, photos, settings, accounts and the audit log."""
