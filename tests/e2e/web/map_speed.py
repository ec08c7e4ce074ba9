"""Measures the map. Usage: map_speed.py LINK, with the link that cms demo prints."""
import statistics
import sys

from browser import Browser

RUNS = 9
# Gives the page's clock once the frame that shows the selector has been drawn.
PAINTED = """
const [selector, done] = arguments;
const look = () => document.querySelector(selector) ? setTimeout(() => done(performance.now() - began))
    : requestAnimationFrame(look);
requestAnimationFrame(look);
"""
BY_STATE, BY_ERRORS = ".floor [data-look=up]", ".floor [data-look=errors-0]"


def cpu_so_far(page):
    """Milliseconds in this document's main thread, which other programs disturb less than the clock."""
    metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return 1000 * next(item["value"] for item in metrics if item["name"] == "TaskDuration")


def first_paint(page):
    page.driver.get("about:blank")
    page.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
    page.driver.get(f"{page.base}/#/map")
    return page.driver.execute_async_script("const began = 0;" + PAINTED, BY_STATE), cpu_so_far(page)


def recolour(page, choice, selector):
    click = f"const began = performance.now(); document.getElementById('Colour-by-{choice}').click();"
    before = cpu_so_far(page)
    return page.driver.execute_async_script(click + PAINTED, selector), cpu_so_far(page) - before


def spread(times):
    return f"median {statistics.median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})"


def main(link):
    base, fragment = link.split("/#")
    page = Browser(base)
    try:
        page.open(fragment)
        page.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        runs = [(first_paint(page), recolour(page, "Errors", BY_ERRORS), recolour(page, "State", BY_STATE))
                for _ in range(RUNS)]
        print(len(page.texts(".floor .cell")), "nodes")
    finally:
        page.driver.quit()
    for name, times in zip(("first paint", "recolour by errors", "recolour by state"), zip(*runs)):
        elapsed, cpu = zip(*times)
        print(f"{name}: {spread(elapsed)}; CPU {spread(cpu)}")


if len(sys.argv) != 2:
    sys.exit(__doc__)
main(sys.argv[1])
