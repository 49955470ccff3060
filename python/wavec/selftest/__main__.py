import sys

from ._command import FAILED, main

status = main()
if status == FAILED:
    # As it frees each buffer, tinygrad raises a lost device's error again, burying the summary.
    sys.excepthook = lambda *_: None
sys.exit(status)
