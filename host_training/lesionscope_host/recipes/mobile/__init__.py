"""The default recipe: MobileNetV4 for locating and for classifying."""
