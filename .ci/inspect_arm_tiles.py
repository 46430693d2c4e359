"""Reads objdump's listing of the Arm kernels, and checks the inner loop of each register tile."""

import re
import sys

WIDEST_TILE_SUMS = 24
ONE_ROW_SUMS = 4  # GCC 12 also stores these in the tile for a last odd row, which is left out


def inner_loops(function: str) -> list[list[str]]:
    """The runs of instructions that end in a branch to their own start, and have no other."""
    lines = re.findall(r"^ *([0-9a-f]+):\s+(.*)$", function, re.MULTILINE)
    addresses, loops = [address for address, _ in lines], []
    for end, (_, text) in enumerate(lines):
        branch = re.match(r"(?:b\.\w+|cbn?z)\s.*?([0-9a-f]+) <", text)
        if branch and branch[1] in addresses[:end]:
            loop = [text for _, text in lines[addresses.index(branch[1]) : end + 1]]
            if not any(re.match(r"(b|b\.\w+|[ct]bn?z|ret)\b", text) for text in loop[:-1]):
                loops.append(loop)
    return loops


sizes, spills = set(), []
for function in sys.stdin.read().split("\n\n"):
    if re.match(r".*multiply_\w+_vectors?>:", function):
        for loop in inner_loops(function):
            if (sums := sum(text.startswith("fmla") for text in loop)) > ONE_ROW_SUMS:
                sizes.add((sums, len(loop)))
                spills += [text for text in loop if re.search(r"\bsp\b|^st", text)]

for sums, length in sorted(sizes, reverse=True)[:4]:
    print(f"{sums} multiply-adds in {length} instructions: {length / sums:.2f} each")
if spills:
    raise SystemExit("A tile spills registers:\n" + "\n".join(spills))
if WIDEST_TILE_SUMS not in dict(sizes):
    raise SystemExit(f"No tile keeps {WIDEST_TILE_SUMS} sums in registers.")
