"""The deltalake side of the snapshot benchmark. Prints its measurements as JSON."""

import json
import resource
import sys
import time

from deltalake import DeltaTable


def checkpoint(path):
    DeltaTable(path).create_checkpoint()
    return {}


def open_table(path):
    return {"files": DeltaTable(path).get_add_actions(flatten=True).num_rows}


def prune(path, day):
    return {"files": len(DeltaTable(path).file_uris(file_pruning_predicate=[("day", "=", day)]))}


work = {"checkpoint": checkpoint, "open": open_table, "reopen": open_table, "prune": prune}[sys.argv[1]]
if sys.argv[1] == "reopen":
    work(*sys.argv[2:])
started, cpu_started = time.perf_counter(), time.process_time()
result = work(*sys.argv[2:])
result["seconds"] = time.perf_counter() - started
result["cpuSeconds"] = time.process_time() - cpu_started
units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
result["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_megabyte
print(json.dumps(result))
