"""``python -m wekafs.compare``: the same as ``wekafs compare``."""

from wekafs.cli import main

if __name__ == "__main__":
    main(command_name="compare")
