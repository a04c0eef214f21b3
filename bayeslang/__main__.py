import sys

from bayeslang.cli import main

sys.exit(main())
