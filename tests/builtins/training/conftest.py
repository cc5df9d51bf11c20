from networks import one_torch_thread, treebank  # noqa: F401
