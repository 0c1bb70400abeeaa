"""Batch-normalised AlexNet under an extreme learning machine that grasshoppers tune."""
