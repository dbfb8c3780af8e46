"""Packs a built firn as an archive, an npm tarball and a wheel, with their checksums."""

import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPLETIONS = {"bash": "firn.bash", "zsh": "_firn", "fish": "firn.fish", "powershell": "firn.ps1"}
NOTICES = "THIRD-PARTY-LICENSES.txt"
NPM = shutil.which("npm") or "npm"


def output(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=cwd, encoding="utf-8")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def copy(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, folder)


def third_party_notices(target: str) -> str:
    """The licence files of the crates in the binary, each text once."""
    tree = output("cargo", "tree", "--locked", "-p", "firn", "-e", "normal", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    about = json.loads(
        output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target)
    )
    users: dict[str, list[str]] = {}
    for crate in about["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            folder = Path(crate["manifest_path"]).parent
            files = [
                one
                for one in sorted([*folder.iterdir(), *folder.glob("assets/*")])
                if re.search("licen[cs]e|copying|notice", one.name, re.IGNORECASE)
            ]
            texts = [one.read_text("utf-8", "replace").strip() for one in files if one.is_file()]
            for text in texts or [
                f"{crate['license']}, by {', '.join(crate['authors']) or crate['repository']}"
            ]:
                users.setdefault(text, []).append(f"{crate['name']} {crate['version']}")
    sections = (f"{'=' * 80}\n{', '.join(crates)}\n\n{text}\n\n" for text, crates in users.items())
    return "firn contains these Rust crates, unchanged. Their source is at https://crates.io.\n\n" + "".join(
        sections
    )


def archive(firn: Path, notices: Path, name: str, stage: Path, out: Path) -> None:
    folder = stage / name
    for file in [
        firn,
        notices,
        *(ROOT / one for one in ["CHANGELOG.md", "LICENSE", "README.md", "README.zh-CN.md", "SECURITY.md"]),
    ]:
        copy(file, folder)
    # The manual, and what its examples and links need. Untracked files may hold a local run's evidence or keys.
    for path in output("git", "ls-files", "docs", "examples", "schemas", "bench/todomvc").splitlines():
        copy(ROOT / path, (folder / path).parent)
    write(folder / "man/firn.1", output(firn, "help", "manual"))
    for shell, file_name in COMPLETIONS.items():
        write(folder / "completions" / file_name, output(firn, "completions", shell))
    shutil.make_archive(str(out / name), "zip" if sys.platform == "win32" else "gztar", stage, name)


def npm_tarball(firn: Path, notices: Path, stage: Path, out: Path) -> None:
    shutil.copytree(ROOT / "integrations", stage / "integrations", ignore=shutil.ignore_patterns("bin"))
    copy(firn, stage / "integrations/bin")
    for file in [notices, ROOT / "LICENSE", ROOT / "README.md"]:
        copy(file, stage)
    manifest = json.loads((ROOT / "package.json").read_bytes())
    for name in ["devDependencies", "scripts", "prettier"]:
        del manifest[name]
    manifest |= {
        # The binary itself, so that no command waits for Node to start.
        "bin": {"firn": f"integrations/bin/{firn.name}"},
        "files": [*manifest["files"], NOTICES],
        "os": [sys.platform],
        "cpu": [output("node", "-p", "process.arch").strip()],
    }
    write(stage / "package.json", json.dumps(manifest, indent=2))
    packed = stage / output(NPM, "pack", "--silent", cwd=stage).strip()
    shutil.move(packed, out / f"{packed.stem}-{sys.platform}-{manifest['cpu'][0]}.tgz")


def wheel_platform(firn: Path) -> str:
    machine = platform.machine().lower()
    if sys.platform == "win32":
        return f"win_{machine}"
    if sys.platform == "darwin":
        return f"macosx_11_0_{machine}"
    needed = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", firn.read_bytes())]
    return f"manylinux_2_{max(needed)}_{machine}" if needed else f"linux_{machine}"


def wheel(firn: Path, notices: Path, stage: Path, out: Path) -> None:
    """The SDK's own wheel, with the binary among its scripts."""
    shutil.copytree(ROOT / "sdk/python", stage / "sdk", ignore=shutil.ignore_patterns("__pycache__", "build"))
    for file in [notices, ROOT / "LICENSE"]:
        shutil.copy(file, stage / "sdk" / file.name.replace("THIRD-PARTY-LICENSES", "LICENSE-THIRD-PARTY"))
    python = [sys.executable, "-m"]
    output(*python, "pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps", "./sdk", cwd=stage)
    output(*python, "wheel", "unpack", next(stage.glob("*.whl")), "--dest", "unpacked", cwd=stage)
    folder = next((stage / "unpacked").iterdir())
    copy(firn, folder / f"{folder.name}.data/scripts")
    about = folder / f"{folder.name}.dist-info/WHEEL"
    tagged = about.read_text().replace("py3-none-any", f"py3-none-{wheel_platform(firn)}")
    write(about, tagged.replace("Root-Is-Purelib: true", "Root-Is-Purelib: false"))
    output(*python, "wheel", "pack", folder, "--dest-dir", out)


def main(firn: Path, out: Path) -> None:
    version = output(firn, "--version").split()[1].partition("+")[0]
    target = output("rustc", "--print", "host-tuple").strip()
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        stage, notices = Path(temporary), Path(temporary, NOTICES)
        write(notices, third_party_notices(target))
        archive(firn, notices, f"firn-{version}-{target}", stage, out)
        npm_tarball(firn, notices, stage / "npm", out)
        wheel(firn, notices, stage / "wheel", out)
    files = sorted(out.iterdir())
    if stray := [file.name for file in files if not file.name.startswith(f"firn-{version}-")]:
        sys.exit(
            f"{stray[0]} is not version {version}: set that in package.json and sdk/python/pyproject.toml"
        )
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    write(out / "SHA256SUMS", "".join(sums))
    print(*sorted(out.iterdir()), sep="\n")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:3]))
