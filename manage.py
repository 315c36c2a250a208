#!/usr/bin/env python
"""Django's own commands, with Tenet's services running."""

import sys

from tenet.cli.manage import manage

if __name__ == "__main__":
    manage(sys.argv)
