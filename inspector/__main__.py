"""The `honcho-inspector` command."""

from inspector.cli.root import main

if __name__ == "__main__":
    main()
