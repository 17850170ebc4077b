name: Test and package

on:
  push:
    branches: [main]
  pull_request:
  release:
    types: [published]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04, shell: bash }
          - { system: macos, runner: macos-15, shell: bash }
          - { system: windows, runner: windows-2025, shell: "msys2 {0}" }
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: ${{ matrix.shell }}
    steps:
      # The UCRT and GCC, as in Rtools.
      - if: matrix.system == 'windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
      - uses: actions/checkout@v4
      - run: scripts/test
      - run: cd build && cpack -B packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: build/packages/admb-cl*.*

  release:
    if: github.event_name == 'release'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release upload "$TAG" admb-cl*.* --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
