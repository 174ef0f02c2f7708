"""`python -m causalnb`, for when the `causalnb` command is not on the PATH."""

import sys

from causalnb.cli import main

sys.exit(main())
