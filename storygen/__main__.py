import sys

from storygen.cli import main

sys.exit(main())
