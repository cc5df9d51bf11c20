"""The datasets, featurizers and models that come with Sentiboard: an ordinary plugin."""
