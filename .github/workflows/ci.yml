# cudev decides what runs; docs/ci.md explains how. `gate` is the one check to require.
name: CI
on:
  pull_request:
  merge_group:
  push:
    branches: [main, "release/**"]
    tags: ["**"]
permissions:
  contents: read
concurrency:
  # A push is never cancelled, because its wheels are the next pull request's baseline.
  group: ci-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-24.04
    permissions: { contents: read, actions: read }
    outputs:
      jobs: ${{ steps.matrix.outputs.jobs }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev plan --event "$GITHUB_EVENT_NAME" --base "${QUEUED_ON:-$BASE}" --tag "$TAG" --json > plan.json
        env:
          BASE: origin/${{ github.base_ref }}
          QUEUED_ON: ${{ github.event.merge_group.base_sha }}
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
          CUDEV_STORE: github
          GH_TOKEN: ${{ github.token }}
      - id: matrix
        run: pixi run cudev matrix --plan plan.json ${NO_GPU:+--no-gpu}
        env: { NO_GPU: "${{ vars.GPU_RUNNERS != 'true' && 'yes' || '' }}" }

  wheels:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.jobs).wheels[0]
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).wheels }}" }
    runs-on: ${{ matrix.runner }}
    permissions: { contents: read, actions: read }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
        with: { cache: "${{ matrix.artifact }}" }
      - run: pixi run cudev artifacts make "$TARGETS" --platform "$PLATFORM" --baseline "$BASELINE"
        env:
          TARGETS: ${{ matrix.targets }}
          PLATFORM: ${{ matrix.platform }}
          BASELINE: ${{ matrix.baseline }}
          CUDEV_STORE: github
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.artifact }}
          path: build/artifacts/${{ matrix.artifact }}
          if-no-files-found: error
          overwrite: true

  sdists:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.jobs).sdists[0]
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).sdists }}" }
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev dist "$TARGET" --format sdist
        env: { TARGET: "${{ matrix.target }}" }

  bundles:
    name: ${{ matrix.name }}
    needs: [plan, wheels]
    if: fromJSON(needs.plan.outputs.jobs).bundles[0]
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).bundles }}" }
    runs-on: ${{ matrix.runner }}
    permissions: { contents: read, actions: read }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev row "$ROW" --targets "$TARGETS" --tag "$TAG" --bundle build/bundle
        env:
          ROW: ${{ matrix.row }}
          TARGETS: ${{ matrix.targets }}
          TAG: ${{ matrix.tag }}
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
    # A plan may have no bundle, and a failed one should not hide the other rows.
    if: ${{ !cancelled() && needs.wheels.result == 'success' && fromJSON(needs.plan.outputs.jobs).tests[0] }}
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
      - if: ${{ !matrix.bundle }}
        run: pixi run cudev row "$ROW" --targets "$TARGETS" --tag "$TAG"
        env:
          ROW: ${{ matrix.row }}
          TARGETS: ${{ matrix.targets }}
          TAG: ${{ matrix.tag }}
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

  smoke:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.jobs).smoke[0]
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).smoke }}" }
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
        with: { cache: smoke }
      - run: pixi run smoke --base "$BASE" --tag "$TAG"
        env: { BASE: "${{ matrix.base }}", TAG: "${{ matrix.tag }}" }

  checks:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.jobs).checks[0]
    strategy:
      fail-fast: false
      matrix: { include: "${{ fromJSON(needs.plan.outputs.jobs).checks }}" }
    runs-on: ubuntu-24.04
    env: { BASE: "${{ matrix.base }}", CUDA: "${{ matrix.cuda }}" }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
        with: { cache: checks }
      - run: pixi run cudev verify --tools --cuda "$CUDA"
      - if: matrix.base
        run: pixi run cudev abi check --base "$BASE" --cuda "$CUDA"

  docs:
    needs: plan
    if: fromJSON(needs.plan.outputs.jobs).docs[0]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run docs

  gate:
    needs: [plan, wheels, bundles, sdists, tests, smoke, checks, docs]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/setup
      - run: pixi run cudev gate
        env: { CUDEV_NEEDS: "${{ toJSON(needs) }}" }
