# `cudev docs` adds the pages and the navigation, which follows the README's tables.
site_name: CUDA Python monorepo
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.prune, search.highlight]
extra_css: [site.css]
plugins:
  search: {}
  offline: {}
  mkdocstrings:
    handlers:
      python:
        options:
          allow_inspection: false
          docstring_style: null
          filters: ["!^_"]
          group_by_category: false
          inherited_members: true
          members_order: alphabetical
          merge_init_into_class: true
          separate_signature: true
          show_if_no_docstring: true
          show_labels: false
          show_root_toc_entry: false
          show_signature_annotations: true
          show_source: false
markdown_extensions:
  - tables
  - toc: { permalink: true, toc_depth: 2 }
  - pymdownx.superfences
  - pymdownx.highlight: { use_pygments: false }
validation:
  nav: { omitted_files: ignore }
  links: { anchors: warn, absolute_links: warn, unrecognized_links: warn }
