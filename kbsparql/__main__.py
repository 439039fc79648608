"""`python -m kbsparql` is the `kbsparql` command."""

from kbsparql.cli.app import main

if __name__ == "__main__":
    main()
