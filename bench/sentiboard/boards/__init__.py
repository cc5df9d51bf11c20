"""Board files and the notation for systems."""
