"""What the word-vector featurizers share: reading files of vectors, and counting words."""
