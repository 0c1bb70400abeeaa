"""The application without Flask: visits and their steps, the active models, housekeeping, the watchdog."""
