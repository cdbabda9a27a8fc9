"""Loads shared tables into pandas in turns. Takes one JSON argument and prints each table's times and rows."""

import json
import sys
import time

import delta_sharing

request = json.loads(sys.argv[1])
results = {url: {"seconds": []} for url in request["urls"]}
for turn in range(request["rounds"]):
    for url in request["urls"][:: -1 if turn % 2 else 1]:
        started = time.perf_counter()
        frame = delta_sharing.load_as_pandas(url)
        results[url]["seconds"].append(time.perf_counter() - started)
        results[url]["digest"] = [
            len(frame),
            int(frame["id"].sum()),
            frame["email"].iloc[::1000].str.len().max().item(),
        ]
        del frame
print(json.dumps(list(results.values())))
