"""For plugin authors: a package to start from, and a contract to be held to."""
