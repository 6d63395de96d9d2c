name: Nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      cuda:
        description: A CUDA major, or all
        default: all
      commit:
        description: Test the wheels of this commit's push run, with its tests and today's cudev
permissions:
  contents: read

# cudev always comes from this checkout. Given a commit, it works on a second one, at that commit.
env:
  SOURCE: ${{ inputs.commit && 'older' || '.' }}
  COMMIT: ${{ inputs.commit }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      jobs: ${{ steps.matrix.outputs.jobs }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - if: inputs.commit
        run: git worktree add --detach -- "$SOURCE" "$COMMIT"
      - run: pixi run cudev -C "$SOURCE" plan --event schedule --json > plan.json
      - id: matrix
        run: pixi run cudev -C "$SOURCE" matrix --plan plan.json --nightly --cuda "$CUDA" ${NO_GPU:+--no-gpu}
        env:
          CUDA: ${{ inputs.cuda || 'all' }}
          # A job for a runner that does not exist would wait for a day, and then fail.
          NO_GPU: ${{ vars.GPU_RUNNERS != 'true' && 'yes' || '' }}

  wheels:
    name: ${{ matrix.name }}
    needs: plan
    if: ${{ !inputs.commit }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).wheels }}" }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
        with: { cache: "${{ matrix.artifact }}" }
      - run: pixi run cudev artifacts make "$TARGETS" --platform "$PLATFORM"
        env: { TARGETS: "${{ matrix.targets }}", PLATFORM: "${{ matrix.platform }}" }
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.artifact }}
          path: build/artifacts/${{ matrix.artifact }}
          if-no-files-found: error
          overwrite: true

  bundles:
    name: ${{ matrix.name }}
    needs: [plan, wheels]
    if: ${{ !cancelled() && !failure() && fromJSON(needs.plan.outputs.jobs).bundles[0] }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).bundles }}" }
    runs-on: ${{ matrix.runner }}
    permissions: { contents: read, actions: read }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - if: inputs.commit
        run: git worktree add --detach -- "$SOURCE" "$COMMIT"
      - run: pixi run cudev -C "$SOURCE" row "$ROW" --targets "$TARGETS" --bundle build/bundle
        env:
          CUDEV_COMMIT: ${{ inputs.commit && 'HEAD' || '' }}
          ROW: ${{ matrix.row }}
          TARGETS: ${{ matrix.targets }}
          CUDEV_STORE: github
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.bundle }}
          path: build/bundle
          if-no-files-found: error
          overwrite: true
          retention-days: 3

  tests:
    name: ${{ matrix.name }}
    needs: [plan, wheels, bundles]
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.wheels.result != 'failure' }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).tests }}" }
    runs-on: ${{ matrix.runner }}
    permissions: { contents: read, actions: read }
    steps:
      - if: ${{ !matrix.bundle }}
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - if: ${{ !matrix.bundle }}
        uses: ./.github/actions/setup
      - if: inputs.commit && !matrix.bundle
        run: git worktree add --detach -- "$SOURCE" "$COMMIT"
      - if: ${{ !matrix.bundle }}
        run: pixi run cudev -C "$SOURCE" row "$ROW" --targets "$TARGETS"
        env:
          CUDEV_COMMIT: ${{ inputs.commit && 'HEAD' || '' }}
          ROW: ${{ matrix.row }}
          TARGETS: ${{ matrix.targets }}
          CUDEV_STORE: github
          GH_TOKEN: ${{ github.token }}
      # Another platform's runner gets Python and a bundle, and neither pixi nor a checkout.
      - if: matrix.bundle
        uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: { python-version: "${{ matrix.python }}" }
      - if: matrix.bundle
        uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: { name: "${{ matrix.bundle }}", path: build/bundle }
      - if: matrix.bundle
        run: python build/bundle/run.py --no-gpu --minutes 30
      - if: matrix.bundle && matrix.gpu
        run: python build/bundle/run.py --no-benchmarks

  abi:
    name: ${{ matrix.name }}
    needs: plan
    if: ${{ !inputs.commit && fromJSON(needs.plan.outputs.jobs).abi[0] }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).abi }}" }
    runs-on: ubuntu-24.04
    env: { CUDA: "${{ matrix.cuda }}", PLATFORM: "${{ matrix.platform }}" }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - if: matrix.wine
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends wine wine64
      - run: pixi run cudev abi check --cuda "$CUDA" --platform "$PLATFORM"
      - run: pixi run cudev abi roundtrip --cuda "$CUDA" --platform "$PLATFORM"

  coverage:
    name: ${{ matrix.name }}
    needs: plan
    if: ${{ !inputs.commit && fromJSON(needs.plan.outputs.jobs).coverage[0] }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).coverage }}" }
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev test --cuda "$CUDA" --coverage
        env: { CUDA: "${{ matrix.cuda }}" }
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: { name: "coverage-${{ matrix.cuda }}", path: build/coverage, overwrite: true }

  sanitizer:
    name: ${{ matrix.name }}
    needs: plan
    if: ${{ !inputs.commit && fromJSON(needs.plan.outputs.jobs).sanitizer[0] }}
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).sanitizer }}" }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev test --cuda "$CUDA" --sanitize
        env: { CUDA: "${{ matrix.cuda }}" }

  pins:
    name: report on fresher pins
    # It tells of the channel, and not of this repository.
    continue-on-error: true
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev lock --update
