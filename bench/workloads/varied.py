# SPDX-License-Identifier: GPL-2.0-only
"""Varied work for the interpreter, until it has been paused as often as the argument says."""
import ast
import collections
import difflib
import inspect
import json
import re
import resource
import sys

SOURCE = inspect.getsource(difflib)[:20000].rpartition("\n    def ")[0]


def work() -> None:
    words = re.findall(r"\w+", SOURCE)
    counts = collections.Counter(word.lower() for word in words)
    json.loads(json.dumps(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))
    difflib.SequenceMatcher(None, words[:400], words[200:600]).ratio()
    tree = ast.parse(SOURCE)
    compile(ast.unparse(tree), "<mix>", "exec")
    sum(number**3 % 7 / 2 for number in range(3000))


# Each pause is a voluntary context switch, and this program makes no others.
while resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw < int(sys.argv[1]):
    work()
