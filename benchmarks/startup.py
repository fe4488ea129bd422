"""The wait for each command, as a new process. Run: python -m benchmarks.startup"""

import os
import subprocess
import sys
import tempfile
import time

COMMANDS = [
    "--help",
    "cluster --example wine -k 3",
    "cluster --example wine --model model.json --out wines.csv",
    "predict model.json wines.csv",
    "elbow --example wine",
    "steps --values 0,2,3,4,5,10,16,18,20 -k 3",
    "cluster --example wine --report report.html",
    "explore --export page.html",
]


def seconds(command: str, folder: str) -> float:
    environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "kentron", *command.split()],
        cwd=folder,
        env=environment,
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start


def main() -> None:
    print("| command | seconds |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        print(f"| the very first `kentron cluster --example wine` | {seconds('cluster --example wine', folder):.1f} |")
        for command in COMMANDS:
            print(f"| `kentron {command}` | {min(seconds(command, folder) for _ in range(3)):.2f} |", flush=True)


if __name__ == "__main__":
    main()
