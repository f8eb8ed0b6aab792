# Scans each JSON policy under a path with cloudsplaining, for scripts/bench.ts to time.
# Its command takes one file for each start, so this calls the library as that command does, in one process.
import json
import sys
from pathlib import Path

from cloudsplaining.output.policy_finding import PolicyFinding
from cloudsplaining.scan.policy_document import PolicyDocument
from cloudsplaining.shared.exclusions import DEFAULT_EXCLUSIONS

root = Path(sys.argv[1])
for file in sorted(root.rglob("*.json")) if root.is_dir() else [root]:
    try:
        policy = json.loads(file.read_text(encoding="utf-8"))
    except json.JSONDecodeError:
        continue
    if "Statement" in policy:
        results = PolicyFinding(PolicyDocument(policy, DEFAULT_EXCLUSIONS), DEFAULT_EXCLUSIONS).results
        print(file, json.dumps(results))
