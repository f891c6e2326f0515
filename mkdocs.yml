site_name: snellen
site_description: Exact, fast scoring of computer-vision models
site_dir: build/site
use_directory_urls: false # so that the pages also open as files
strict: true
hooks: [tools/site_hooks.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]
not_in_nav: /examples/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the default fonts would come from another site
  icon: { logo: material/eye-outline }
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: black, accent: blue }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black, accent: blue }
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
extra_css: [site.css]
extra_javascript: [site.js]

markdown_extensions:
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as on GitHub, so that links hold in both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search:
      separator: '[\s\-,:;=()\[\]"/]+' # so that a word beside punctuation is found
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false # importing a kernel that is built for another CPU would crash
            docstring_style: numpy
            docstring_section_style: list
            line_length: 100
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            filters: ["!^_"]

nav:
  - Getting started:
      - Overview: index.md
      - The first ten minutes: getting-started.md
      - Choosing a metric: choosing-a-metric.md
      - Glossary: glossary.md
  - Tasks:
      - Detection: detection.md
      - Tracking: tracking.md
      - Panoptic segmentation: panoptic.md
      - Cells, nuclei and lesions: instances.md
      - Semantic segmentation: semantic.md
      - Medical segmentation: overlap.md
      - Saliency: saliency.md
      - Classification: classification.md
      - Regression: regression.md
      - Restoration: restoration.md
      - Generation: generation.md
      - Text detection and spotting: text.md
      - Text recognition: text-recognition.md
  - How-to:
      - Understand a model:
          - Compare and decide: deciding.md
          - Matches and suspect labels: matches.md
          - Explore errors: explore.md
          - The report: report.md
          - Save and export runs: runs.md
      - Score detections:
          - Why is my mAP different?: protocols.md
          - Ultralytics: ultralytics.md
          - Open Images: open-images.md
          - Convert files: convert.md
      - Score during training:
          - Training loops: training.md
          - torchmetrics and Lightning: torchmetrics.md
          - Transformers: transformers.md
          - Loggers: loggers.md
          - Large sets and clusters: scale.md
      - Replace another library:
          - Without editing code: exec.md
          - pycocotools: pycocotools.md
          - faster-coco-eval: faster-coco-eval.md
  - Reference:
      - Commands: commands.md
      - Results and signatures: results.md
      - Differences from the references: differences.md
      - Performance: performance.md
      - Limits: limits.md
      - Changelog: changelog.md
      - Input:
          - Detection files: formats.md
          - Label maps and masks: label-maps.md
          - Tables: tables.md
          - How files are paired: pairing.md
          - Network weights: networks.md
      - Python:
          - Results and evaluators: api.md
  - Internals:
      - Contributing: contributing.md
      - Architecture: architecture.md
      - Adding a task: adding-a-task.md
      - The format of saved runs: run-format.md
