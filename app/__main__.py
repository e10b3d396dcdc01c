"""Lets `python -m wordlock.app` stand for `wordlock`."""

from .cli import main

if __name__ == "__main__":
    main()
