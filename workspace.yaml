# For `dagster dev`. The home is INBOX_HOME, else the current directory.
load_from:
  - python_module:
      module_name: inbox_assets.definitions
      location_name: inbox_assets
