# Enable with: pixi exec pre-commit install
repos:
  - repo: local
    hooks:
      - id: cudev-check
        name: cudev check
        entry: pixi run cudev check
        language: system
        pass_filenames: false
        always_run: true
