name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # Ubuntu's Chromium is a snap, which cannot read the tests' folders. The tests of the sandbox make namespaces.
    container: ${{ matrix.os == 'ubuntu-latest' && fromJSON('{"image":"rust:1.95-bookworm","options":"--privileged"}') || null }}
    timeout-minutes: ${{ matrix.os == 'ubuntu-latest' && 40 || 120 }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        shell: bash
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy
          rustup default 1.95
          cargo clippy --locked --workspace --all-targets -- -D warnings
          cargo xtask demo
      # The example has run in the installed Google Chrome. The tests get Chrome for Testing, since only that
      # heeds --load-extension. On Windows, this shell brings Git's sh and openssl.
      - if: runner.os != 'Linux'
        shell: bash
        run: |
          cargo run --locked --bin firn -- setup --force
          npm ci --no-audit --no-fund
          cargo xtask test --no-fail-fast

  docker:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag firn .
      - run: docker run --rm firn sh -c 'firn doctor && firn init --example --root shop && firn run --root shop'
