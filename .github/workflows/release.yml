# A tag vVERSION builds the packages, tries each on its system, and publishes them to PyPI and as a
# GitHub release. A run by hand stops before it publishes.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  DATA_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/data/wheelyard-data.bundle

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the data's version is the time of its last commit
      - uses: astral-sh/setup-uv@v6
      - run: uv build --sdist --wheel "-Csetup-args=-Ddata_url=$DATA_URL"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test -f "dist/wheelyard-${GITHUB_REF_NAME#v}.tar.gz"
      - run: uvx twine check --strict dist/*
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/wheelyard-*

  windows:
    runs-on: ubuntu-24.04
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$PWD"
          scripts/setup
          grep -v wine tests/windows/packages.txt | xargs apt-get install --yes --no-install-recommends
          scripts/build-windows build/windows "-Ddata_url=$DATA_URL"
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: build/windows/wheelyard-*

  try-on-glibc-2-28:
    needs: linux
    runs-on: ubuntu-24.04
    container: almalinux:8
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: linux
      - uses: astral-sh/setup-uv@v6
      - run: uvx --from ./*.whl wheelyard build --example --only torch2.13.0-cu130-py3.12

  try-on-windows:
    needs: windows
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: windows
      - uses: astral-sh/setup-uv@v6
      - run: |
          uvx --from ./*.whl wheelyard-worker --version
          uvx --from ./*.whl wheelyard torch list

  publish:
    if: github.event_name == 'push'
    needs: [try-on-glibc-2-28, try-on-windows]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      contents: write # for the GitHub release
      id-token: write # for PyPI's trusted publishing
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: mv dist/*.zip .
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.whl dist/*.tar.gz ./*.zip
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
