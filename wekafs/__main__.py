"""``python -m wekafs``."""

from wekafs.cli import main

if __name__ == "__main__":
    main()
