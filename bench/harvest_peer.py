"""Times delta-rs's history() on one table, without the start of Python or the opening of the table."""

import json
import sys
import time

from deltalake import DeltaTable

table = DeltaTable(json.loads(sys.argv[1])["path"])
started = time.perf_counter()
commits = len(list(table.history()))
print(json.dumps({"ms": (time.perf_counter() - started) * 1000, "commits": commits}))
