site_name: poisson-bandits
site_description: Optimal experimentation when what you investigate need not be what you run
use_directory_urls: false  # so that the built site also opens from the disk

nav:
  - Home: index.md
  - Getting started: getting-started.md
  - Guides:
      - For analysts: analyst.md
      - For researchers: tutorial.md
      - Testing a conjecture: conjectures.md
      - Neighbouring models: neighbours.md
  - Topics:
      - The model: model.md
      - Neighbouring models: neighbours.md
      - Scenario files: scenarios.md
      - Ranges for rough inputs: ranges.md
      - Fitting to past studies: fitting.md
      - Solving and simulating: solving.md
      - Sweeps and maps: sweeps.md
      - Plots: plots.md
      - The explorer: app.md
      - Teams: teams.md
      - The Doer and the Observer: agency.md
  - Methods and evidence:
      - Methods: methods.md
      - Many projects: many-projects.md
      - Benchmarks: benchmarks.md
      - The paper: paper.md
      - Remarks on the paper: paper-remarks.md
  - Reference:
      - Glossary: glossary.md
      - API reference: api.md
      - Working on the code: development.md

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
            filters: ["!^_", "^__init__$"]
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            docstring_section_style: list

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
