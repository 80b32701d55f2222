"""The explorer's time from a change in a box to each part of the new answer, in Chromium."""

import re
import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import sync_playwright

EXAMPLES = {
    "team": "reward, row 3",
    "job-search": "reward (per year), row 3",
    "giving-six": "reward (per year), row 3",
    "heating": "launch cost, row 3",
    "drugs": "study cost, row 3",
}
STAGES = {"drawing": "Headline", "explaining": "View", "weighing": "Reasons", "ready": "All"}
CHANGES = 9

# The milliseconds until the page enters each state.
TIME_A_CHANGE = """(box, factor) => new Promise((resolve) => {
    const [start, times] = [performance.now(), {}];
    const watcher = new MutationObserver(() => {
        times[document.body.dataset.state] = performance.now() - start;
        if (!times.ready) return;
        watcher.disconnect();
        resolve(times);
    });
    watcher.observe(document.body, { attributeFilter: ["data-state"] });
    box.value = (factor * box.value).toFixed(2);
    box.dispatchEvent(new Event("input"));
})"""


def main() -> None:
    command = [sys.executable, "-m", "poisson_bandits", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            measure(re.search(r"http\S+", run.stdout.readline())[0])
        finally:
            run.terminate()


def measure(address: str) -> None:
    print(f"| Example | {' | '.join(STAGES.values())} |\n|---|{'---|' * len(STAGES)}")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for example, label in EXAMPLES.items():
            page = browser.new_page()
            page.goto(address)
            page.locator("#examples").get_by_text(example, exact=True).click()
            page.wait_for_selector("body[data-state=ready]", timeout=0)
            box = page.get_by_label(label, exact=True)
            runs = [box.evaluate(TIME_A_CHANGE, 1.01) for _ in range(CHANGES)]
            medians = (statistics.median(run[stage] for run in runs) for stage in STAGES)
            print(f"| {example} | {' | '.join(f'{ms / 1000:.2f} s' for ms in medians)} |")
            page.close()


if __name__ == "__main__":
    main()
