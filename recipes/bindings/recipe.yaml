# Built by `cudev dist --format conda`. It sets the CUDEV_ variables, and gives each requirement that has no version
# here the one that is pinned for the line.
context:
  version: ${{ env.get("CUDEV_VERSION") }}
  major: ${{ env.get("CUDEV_CUDA_MAJOR") }}
  series: ${{ env.get("CUDEV_CUDA_SERIES") }}

package:
  name: cuda-bindings
  version: ${{ version }}

source:
  path: ${{ env.get("CUDEV_SOURCE") }}

build:
  string: ${{ env.get("CUDEV_PYTHON_TAG") }}cuda${{ major }}_0
  script:
    content: CUDA_PATH=$PREFIX $PYTHON -m pip install . --no-deps --no-build-isolation
    env:
      CUDA_PYTHON_NEWER_HEADERS: ${{ env.get("CUDA_PYTHON_NEWER_HEADERS", default="") }}

requirements:
  build: [c-compiler, gcc, sysroot_linux-64, cmake, ninja]
  host:
    - python
    - pip
    - scikit-build-core
    - python-clang
    - cuda-version
    - cuda-cudart-dev
    - cuda-crt-dev_linux-64
    - cuda-profiler-api
    - cuda-nvrtc-dev
    - cuda-nvvm-impl
    - cuda-nvml-dev
    - libnvjitlink-dev
    - libnvfatbin-dev
    - libcufile-dev
  run:
    - python
    - cuda-pathfinder >=1.4,<2
    - numpy >=1.24
    - cuda-version ${{ major }}.*
    - cuda-cudart
    - cuda-nvrtc
    - cuda-nvvm-impl
    - libnvjitlink
    - libnvfatbin
    - libcufile
  # Each would demand the minor that it was built with. The libraries are loaded at run time, and any of the major will do.
  ignore_run_exports:
    from_package: [cuda-version, cuda-cudart-dev, cuda-crt-dev_linux-64, cuda-profiler-api, cuda-nvrtc-dev, cuda-nvvm-impl,
      cuda-nvml-dev, libnvjitlink-dev, libnvfatbin-dev, libcufile-dev]

tests:
  - script: python check_install.py ${{ major }} cuda-bindings==${{ version }}
    files:
      source: [check_install.py]
  - if: series != major ~ ".0"
    then:
      script: python check_install.py ${{ major }} cuda-bindings==${{ version }}
      requirements:
        run: ["cuda-version <${{ series }}"]
      files:
        source: [check_install.py]

about:
  summary: Python bindings for CUDA ${{ major }}, generated from the toolkit's headers
  license: Apache-2.0
  license_file: LICENSE
