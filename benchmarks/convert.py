"""`convert` on twarc2 pages: its speed beside `twarc2 flatten`, and its memory on a file ten times larger.

Both run as commands, start-up included, and write to a file.
twarc needs an old setuptools, so give it an environment of its own:

    python -m venv twarc-env && twarc-env/bin/pip install twarc==2.14.0 'setuptools<81'
    python -m benchmarks.convert --twarc2 twarc-env/bin/twarc2
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.twarc_pages import POSTS_A_PAGE, write_pages

_BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(output: Path, *command: str | Path) -> Cost:
    began = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen(command, cwd=output.parent, stdout=file, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def convert(source: Path, output: Path) -> Cost:
    return run(output, _BIN / "stream-stance", "convert", source)


def posts_in(output: Path) -> int:
    with output.open("rb") as file:
        return sum(not line.startswith(b'{"type":"claim"') for line in file)


def as_list(source: Path) -> Path:
    target = source.with_suffix(".json")
    with source.open("rb") as lines, target.open("wb") as file:
        file.writelines((b"," if number else b"[") + line.rstrip() for number, line in enumerate(lines))
        file.write(b"]")
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--twarc2", type=lambda name: Path(name).absolute(), required=True)
    parser.add_argument("--pages", type=int, default=1_000)
    parser.add_argument("--sample", type=Path, help="repeat this file's page of 100 posts, not made-up ones")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        small, large, output = (Path(name) / file for file in ("small.jsonl", "large.jsonl", "output"))
        for path, pages in ((small, options.pages // 10), (large, options.pages)):
            if options.sample:
                with path.open("wb") as file:
                    file.writelines([options.sample.read_bytes().strip() + b"\n"] * pages)
            else:
                write_pages(path, pages)
        posts = options.pages * POSTS_A_PAGE
        print(f"{posts:,} posts, {large.stat().st_size / 1e6:,.0f} MB")

        theirs = run(output, options.twarc2, "--bearer-token", "unused", "flatten", "--hide-progress", large)
        assert posts_in(output) == posts
        ours = convert(large, output)
        assert posts_in(output) == posts
        for label, cost in (("twarc2 flatten", theirs), ("stream-stance convert", ours)):
            print(f"{label:24}{posts / cost.wall:10,.0f} posts/s {cost.cpu:8.1f} s of CPU")
        print(f"ratio {theirs.wall / ours.wall:.1f}x, in CPU time {theirs.cpu / ours.cpu:.1f}x")

        peaks = {
            "JSON Lines": (convert(small, output), ours),
            "one JSON list": (convert(as_list(small), output), convert(as_list(large), output)),
        }
        for label, (tenth, whole) in peaks.items():
            print(
                f"peak memory, {label}: {tenth.megabytes:.0f} MB on a tenth, {whole.megabytes:.0f} MB on all,"
                f" ratio {whole.megabytes / tenth.megabytes:.2f}x"
            )


if __name__ == "__main__":
    main()
