"""What a programme reports: its counts, whether its models still work, and a visit for other systems."""
