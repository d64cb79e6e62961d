import sys

from proci_app.command import main

sys.exit(main())
