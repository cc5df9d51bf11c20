"""Labels a file's rows with a trained system, for `sentiboard predict`."""
