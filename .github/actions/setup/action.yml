name: Set up pixi
description: Install pixi, and restore a job's environments and compiler output. cudev installs the rest, from the pins.
inputs:
  cache:
    description: A name for this job's caches. Without one, nothing is restored or saved.
    default: ""
runs:
  using: composite
  steps:
    - uses: prefix-dev/setup-pixi@a0af7a228712d6121d37aba47adf55c1332c9c2e # v0.9.4
      with: { pixi-version: v0.69.0, run-install: false }
    - if: inputs.cache
      uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        path: .pixi/envs
        key: envs-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cache }}-${{ hashFiles('ci/pins.lock') }}
    - if: inputs.cache
      uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        path: |
          build/ccache
          build/cu*/wheel-*
        key: build-${{ inputs.cache }}-${{ hashFiles('ci/pins.lock') }}-${{ github.sha }}
        restore-keys: build-${{ inputs.cache }}-${{ hashFiles('ci/pins.lock') }}-
    # A checkout's files are newer than any restored build, so ninja would compile them all. ccache goes by content.
    - if: inputs.cache
      run: pixi run cudev compiler-cache
      shell: bash
