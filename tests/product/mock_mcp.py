"""An MCP server with two pages of tools, some of them unsound. It notes each start in the file that it is given."""

import json
import os
import sys

PLAIN = {"type": "object", "properties": {"port": {"type": "string"}}}
READS = {"readOnlyHint": True}
SOUND = [
    {"name": "high_water", "description": "Next high water", "inputSchema": PLAIN, "annotations": READS},
    {"name": "add_entry", "description": "Writes to the log", "inputSchema": PLAIN},
    {"name": "wipe", "description": "Deletes the log", "inputSchema": PLAIN},
]
UNSOUND = [
    {"name": "either", "inputSchema": {"type": "object", "oneOf": [PLAIN]}, "annotations": READS},
    {"name": "nullable", "inputSchema": {"type": "object", "properties": {"at": {"type": ["string", "null"]}}}},
    {"name": "listing", "inputSchema": PLAIN, "outputSchema": {"type": "array"}},
    {"name": "bare"},
]

with open(sys.argv[1], "a") as starts:
    starts.write("started\n")
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    match request.get("method"):
        case "initialize":
            about = {"name": "mock", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            result = {"tools": UNSOUND} if params.get("cursor") else {"tools": SOUND, "nextCursor": "2"}
        case "tools/call":
            text = f"{params['name']} at {params['arguments'].get('port')}: 14:05, {os.getenv('LEADSMAN_CLOUD_KEY')}"
            result = {"content": [{"type": "text", "text": "" if "mute" in sys.argv else text}]}
        case _:
            continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
