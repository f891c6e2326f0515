"""Run a command, then print a line with its status, its seconds and its peak megabytes.

Linux counts a parent's peak memory as its child's, so the parent must be as small as this one.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    seconds = time.perf_counter() - start
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"\n{os.waitstatus_to_exitcode(status)} {seconds} {megabytes}")
