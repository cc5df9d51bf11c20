"""The path that pickles of Sentiboard 0.1.0 import. The code that was here is in `running`."""
