"""A build.before that never ends: linger.py [DEPTH]. Each process has MARK on its command line."""

import os
import subprocess
import sys
import time

depth = int(sys.argv[1]) if sys.argv[1:] else 0
command = [sys._base_executable, __file__]
if depth < 3:
    flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen([*command, str(depth + 1), os.environ["MARK"]], creationflags=flags)
if depth == 2:
    # Its parent exits at once, so no chain of parents leads to it.
    subprocess.run([*command, "4", os.environ["MARK"]], check=True)
if depth == 4:
    subprocess.Popen([*command, "5", os.environ["MARK"] + "-orphan"])
else:
    time.sleep(3600)
