"""What the models share: the training loop, batches, optimisers and compiled kernels."""
