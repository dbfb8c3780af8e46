# shellcheck shell=bash
# Gets the standard library for another system. Sets `std_flags` to what cargo then needs.

rust_version=$(rustc --version | cut -d' ' -f2)

from_conda() {
  local prefix=$PWD/target/toolchains/$1-$rust_version
  [ -d "$prefix" ] || micromamba create --quiet --yes --no-deps -c conda-forge -p "$prefix" "$1=$rust_version" >&2
  echo "$prefix"
}

# shellcheck disable=SC2034
std_for() {
  local target=$1
  std_flags=(--target "$target")
  if [ -d "$(rustc --print sysroot)/lib/rustlib/$target" ]; then
    return
  elif ! command -v micromamba >/dev/null; then
    rustup target add "$target"
  elif [ "$target" = x86_64-pc-windows-msvc ]; then
    CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS=--sysroot=$(from_conda "rust-std-$target")
    export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS
  else
    # conda-forge has no build of the others for every version, so they are built from their source.
    __CARGO_TESTS_ONLY_SRC_ROOT=$(from_conda rust-src)/lib/rustlib/src/rust/library
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT
    std_flags+=("-Zbuild-std=std,panic_unwind")
  fi
}
