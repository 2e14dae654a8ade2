"""`python -m bionmf` is the bionmf command."""

import os
import sys

from ._program import program

os.execv(program(), ["bionmf", *sys.argv[1:]])
