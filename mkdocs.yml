site_name: ssisexpr
site_description: Test, understand, run or move SSIS packages without Windows or SQL Server.
site_dir: build/site
strict: true
use_directory_urls: false # so that links also work when the site is opened from disk

theme:
  name: material
  font: false # web fonts would come from another host
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
  features:
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.top
    - search.highlight

plugins:
  - search:
      # Also split `ssisexpr.compile(` and `DT_WSTR,50`, so that a name in code is found.
      separator: '[\s\-,:;=()\[\]"`/]+|\.(?!\d)'

extra_css:
  - assets/site.css
extra_javascript:
  - assets/site.js

hooks:
  - tools/site_hooks.py

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Getting started:
      - Overview: index.md
      - getting-started/installation.md
      - Tutorial: getting-started/tutorial.md
  - Guides:
      - guides/test-an-expression.md
      - guides/transform-files.md
      - guides/set-up-a-project.md
      - guides/test-a-package.md
      - guides/run-every-night.md
      - guides/document-an-estate.md
      - guides/move-to-sql.md
      - guides/dbt.md
      - guides/mine-terms.md
      - guides/embed-the-core.md
  - Concepts:
      - The core:
          - concepts/expressions.md
          - concepts/transformations.md
          - concepts/data-frames.md
      - Reading packages:
          - concepts/packages.md
          - concepts/lineage.md
          - concepts/secrets.md
          - concepts/translation.md
      - Running packages:
          - concepts/data-flows.md
          - concepts/running-packages.md
          - concepts/control-flow.md
          - concepts/scripts.md
      - Tables:
          - concepts/schemas.md
          - concepts/databases.md
          - concepts/publishing.md
          - concepts/safe-loads.md
      - What you can rely on:
          - concepts/fidelity.md
          - concepts/guarantees.md
          - concepts/performance.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/language.md
      - reference/diagnostics.md
      - reference/term-rules.md
      - reference/components.md
      - reference/file-formats.md
      - reference/tsql.md
      - reference/tsql-errors.md
      - reference/limits.md
      - reference/glossary.md
  - Internals:
      - internals/architecture.md
      - internals/testing.md
      - internals/tagger.md
