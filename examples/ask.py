"""Ask the running nodes a question: python ask.py "How many chairs are there?" """

import sys

from vl3d_ros.nodes.client import Client

with Client() as client:
    result = client.ask(sys.argv[1])
print(result.answer or f"{result.status.code}: {result.status.message}")
