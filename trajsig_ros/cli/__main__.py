import sys

from trajsig_ros.cli.main import main

sys.exit(main())
