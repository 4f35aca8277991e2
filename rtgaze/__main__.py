import sys

from rtgaze.cli import main

sys.exit(main())
