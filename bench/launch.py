"""launch.py REPORT COMMAND...: run the command, and write its exit status, times and peak memory to the file descriptor REPORT.

A process's peak memory starts from that of its parent, so the parent must be small. This one imports next to nothing.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(int(sys.argv[1]), "w") as report:
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime, usage.ru_stime, peak_bytes, file=report)
