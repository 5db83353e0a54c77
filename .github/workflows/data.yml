# Rebuilds the data bundle that `wheelyard update` loads, with a profile of every build on PyTorch's
# own index. The profiles are kept from one run to the next, so a run reads only what is new.
name: data

on:
  schedule:
    - cron: "17 4 * * 1,4" # a cache that is unused for a week is deleted
  push:
    branches: [main]
    paths: [data/**]
  workflow_dispatch:

concurrency: data

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 340
    outputs:
      complete: ${{ steps.profile.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build wheelyard
        run: scripts/setup
      - uses: actions/cache@v4
        with:
          path: ~/.cache/wheelyard/atlas/profiles
          key: profiles-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: profiles-
      # One build that cannot be read must not hold back all the rest. The last job reports it.
      - name: Profile the builds that the atlas lacks
        id: profile
        continue-on-error: true
        run: scripts/make-atlas --all-builds --minutes 280
      - name: Pack and sign the bundle
        env:
          KEY: ${{ secrets.DATA_SIGNING_KEY }}
        run: printenv KEY | build/wheelyard update --pack data wheelyard-data.bundle --key -
      - name: Load it as a user would
        run: |
          build/wheelyard update wheelyard-data.bundle
          build/wheelyard torch list
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: wheelyard-data.bundle
          if-no-files-found: error

  publish:
    needs: build
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - name: Replace the file of the release called data
        run: |
          gh release view data >/dev/null 2>&1 ||
            gh release create data --latest=false --title "Data bundle" \
              --notes "wheelyard update loads this file."
          gh release upload data wheelyard-data.bundle --clobber
      - name: Report builds that could not be profiled
        if: needs.build.outputs.complete != 'true'
        run: echo "::error::Some builds of torch were not profiled; see the build job." && exit 1
