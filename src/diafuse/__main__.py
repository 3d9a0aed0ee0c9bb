"""`python -m diafuse`."""

from diafuse.cli import main

main()
