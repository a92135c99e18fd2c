"""`python -m transparent_perception`, where the command is not on the path."""

import sys

from transparent_perception.cli import main

sys.exit(main())
