# Built by `cudev dist --format conda`, once for each line.
context:
  version: ${{ env.get("CUDEV_VERSION") }}
  major: ${{ env.get("CUDEV_CUDA_MAJOR") }}

package:
  name: cuda-python
  version: ${{ version }}

source:
  path: ${{ env.get("CUDEV_SOURCE") }}

build:
  noarch: python
  string: cuda${{ major }}_0
  script: $PYTHON -m pip install . --no-deps --no-build-isolation

requirements:
  host: [python, pip, scikit-build-core]
  run:
    - python >=3.10
    - cuda-bindings ${{ env.get("CUDEV_REQUIRES_BINDINGS") }}

tests:
  - script: python check_install.py ${{ major }} cuda-python==${{ version }} cuda-bindings
    files:
      source: [check_install.py]

about:
  summary: The Python packages of one CUDA line
  license: Apache-2.0
  license_file: LICENSE
