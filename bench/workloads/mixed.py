# SPDX-License-Identifier: GPL-2.0-only
"""Everyday Python, the same work in every round: mixed.py ROUNDS."""
import collections
import difflib
import heapq
import json
import random
import re
import sys
import textwrap


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def shortest_paths(edges: list[list[tuple[int, float]]]) -> dict[int, float]:
    done: dict[int, float] = {}
    queue = [(0.0, 0)]
    while queue:
        distance, node = heapq.heappop(queue)
        if node not in done:
            done[node] = distance
            for other, length in edges[node]:
                heapq.heappush(queue, (distance + length, other))
    return done


def one_round() -> int:
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshr", k=rng.randint(2, 7))) for _ in range(3000)]
    lines = textwrap.wrap(" ".join(words), 60)
    counts = collections.Counter(re.findall(r"\b[aeiou]\w+", "\n".join(lines)))
    rows = [{"id": i, "word": word, "score": i / 7} for i, word in enumerate(sorted(words))]
    edges = [[(rng.randrange(1000), rng.random()) for _ in range(4)] for _ in range(1000)]
    changes = list(difflib.unified_diff(words[:1000], words[:400] + words[500:1200]))
    return (len(json.loads(json.dumps(rows))) + len(counts) + len(shortest_paths(edges))
            + len(changes) + fibonacci(20))


print(sum(one_round() for _ in range(int(sys.argv[1]))))
