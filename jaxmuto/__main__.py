"""`python -m jaxmuto`."""

import sys

from jaxmuto.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
