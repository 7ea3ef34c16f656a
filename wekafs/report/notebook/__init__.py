"""The DataFrames, HTML and plots that implement `wekafs.display.Displayable`."""
