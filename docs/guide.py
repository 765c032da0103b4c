"""Follow guide.md word for word in a scratch folder, and write each command's output into it: python docs/guide.py"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).with_name("guide.md")


def followed(page, folder):
    """The page, with the output that its commands give now."""
    config = folder / "fraud.toml"
    path = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(folder),
    }

    def run(line):
        done = subprocess.run(
            line[2:], shell=True, cwd=folder, env=os.environ | path, capture_output=True, text=True
        )
        if done.returncode or "Traceback" in done.stderr:
            raise RuntimeError(f"{line}\n{done.stdout}{done.stderr}")
        return f"{line}\n{done.stdout}"

    def block(found):
        if found[1] == "toml":
            config.write_text(found[2] + (config.read_text() if config.exists() else ""))
            return found[0]
        return (
            "```console\n"
            + "".join(run(line) for line in found[2].splitlines() if line.startswith("$ "))
            + "```"
        )

    return re.sub(r"^```(toml|console)\n(.*?)^```", block, page, flags=re.S | re.M)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(followed(PAGE.read_text(encoding="utf-8"), Path(scratch)), encoding="utf-8")
