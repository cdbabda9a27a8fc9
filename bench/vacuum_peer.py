"""Times delta-rs as it opens a table and runs a full vacuum, without the start of Python."""

import json
import sys
import time

from deltalake import DeltaTable

given = json.loads(sys.argv[1])
started = time.perf_counter()
files = DeltaTable(given["path"]).vacuum(dry_run=given["dryRun"], full=True)
print(json.dumps({"ms": (time.perf_counter() - started) * 1000, "files": len(files)}))
