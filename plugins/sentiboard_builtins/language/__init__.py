"""What the ready-made classifiers and the prompted language models share."""
