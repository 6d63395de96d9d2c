name: Release

on:
  push:
    tags: ["v*", "cuda-core-v*"]
  workflow_dispatch:
    inputs:
      tag:
        description: The tag. For a dry run it need not exist, and the chosen branch stands in for it.
        required: true
      dry-run:
        description: Build and check everything, but make no draft.
        type: boolean
        default: true

permissions: {}

concurrency:
  group: release-${{ inputs.tag || github.ref_name }}

env:
  TAG: ${{ inputs.tag || github.ref_name }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/setup
      # The rehearsal installs the Windows wheels too, and compiles a kernel with them.
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends wine wine64
      - run: pixi run cudev release rehearse --conda --out dist -- "$TAG"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: release
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # Creates the draft.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: release
          path: dist
      - run: pixi run cudev release check --dist dist -- "$TAG"
      - if: ${{ !inputs.dry-run }}
        run: pixi run cudev release draft --dist dist -- "$TAG"
        env:
          GH_TOKEN: ${{ github.token }}
