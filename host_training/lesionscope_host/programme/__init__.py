"""One report on all of a programme's kiosks, paired or from their exports."""
