# scripts/site builds this. The pages are plain Markdown, so that they read as well in the repository.
site_name: admb-cl
site_dir: build/site
strict: true
use_directory_urls: false
theme:
  name: material
  font: false  # The site then loads nothing from elsewhere.
  features: [navigation.sections]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
hooks: [scripts/site_navigation.py]
nav:
  - Home: index.md
  - Tutorials:
      - tutorial.md
      - assessment.md
  - How-to guides:
      - install.md
      - moving-from-admb.md
      - from-tmb.md
      - fitting.md
      - random-effects.md
      - roles.md
      - review.md
      - sampling.md
      - after-the-fit.md
      - r.md
      - python.md
      - devices.md
      - troubleshooting.md
  - Reference:  # The hook adds the pages of docs/reference.
      - language.md
      - functions.md
      - kernels.md
      - densities.md
      - rows.md
      - flags.md
      - files.md
      - differences.md
      - protocol.md
      - glossary.md
  - How it works:
      - replay.md
      - derivative-check.md
      - architecture.md
      - performance.md
      - public-models.md
