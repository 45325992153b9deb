import sys
from pathlib import Path

from constants import IntegrationConstants
from integration.cli import main

if __name__ == "__main__":
    sys.exit(main(constants=IntegrationConstants, home=Path(__file__).parent))
