"""Photos, notes and contact details, encrypted on the card. docs/privacy.md has the rules and the formats."""
