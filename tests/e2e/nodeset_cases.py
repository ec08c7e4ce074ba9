"""nodeset_cases.py KIND COUNT: seeded node sets, each with a tab and then what ClusterShell makes of it."""

import random
import sys

from ClusterShell.NodeSet import NodeSet

rng = random.Random(sys.argv[1])


def some(names):
    share = rng.choice([0.1, 0.5, 0.9, 0.98, 1])
    chosen = [name for name in names if rng.random() < share] or names[:1]
    rng.shuffle(chosen)
    return ",".join(chosen)


def widths():
    start = rng.choice([0, 5, 95, 995, 10**17 - 5])
    return some([f"{prefix}{n:0{width}}{suffix}"
                 for prefix in rng.sample(["cn", "c", "gpu-", "N", "a%b", ""], 2)
                 for suffix in rng.sample(["", "-ib", ".hpc.example"], rng.randint(1, 2))
                 for width in rng.sample([1, 2, 3, 5], rng.randint(1, 3))
                 for n in range(start, start + 12)])


def grid():
    shape = rng.choice(["r{}n{}", "c{}-{}c{}s{}n{}", "10.{}.{}.{}", "x{:02}c{}b0", "fe80::{}:{}"])
    points = [()]
    for _ in range(shape.count("{")):
        start = rng.choice([0, 1, 8, 98])
        size = rng.randint(1, 12 if len(points) < 10 else 3 if len(points) < 60 else 1)
        points = [point + (n,) for point in points for n in range(start, start + size)]
    return some([shape.format(*point) for point in points])


def brackets():
    ranges = []
    for _ in range(rng.randint(1, 3)):
        first, width = rng.randrange(14), rng.choice([1, 1, 2, 3])
        last = first + rng.randrange(9)
        ranges.append(rng.choice([f"{first:0{width}}", f"{first:0{width}}-{last:0{width}}",
                                  f"{first:0{width}}-{last:0{width}}/{rng.randint(1, 4)}"]))
    return "[" + ",".join(ranges) + "]"


def operators():
    def term():
        return rng.choice([f"n{brackets()}", f"n{brackets()}", f"n{rng.randrange(20)}", "login",
                           f"n{brackets()}-ib", f"n1[{rng.randrange(5)}-9]", f"n[1-{rng.randint(1, 5)}]0"])
    return term() + "".join(rng.choice(",,!&^") + term() for _ in range(rng.randrange(5)))


def products():
    return rng.choice(",,!&^").join(f"r{brackets()}n{brackets()}" for _ in range(rng.randint(1, 3)))


for _ in range(int(sys.argv[2])):
    expression = {"widths": widths, "grid": grid, "operators": operators, "products": products}[sys.argv[1]]()
    # Name by name, so that the folded form does not depend on how the set was written.
    nodes = NodeSet.fromlist(list(NodeSet(expression)))
    print(f"{expression}\t{len(nodes)} {nodes}")
