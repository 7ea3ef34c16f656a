"""One module or package per command, each a short use of `Experiment`."""
