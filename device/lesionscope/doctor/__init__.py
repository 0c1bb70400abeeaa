"""Check a kiosk's parts and say what to do about each. The command and the set-up page show the same."""
