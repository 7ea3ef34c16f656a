"""One module per command: options in, one library call, one rendering."""
