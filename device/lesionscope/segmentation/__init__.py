"""Finding the subject in a photo and cropping to it."""
