load_from:
  - python_module:
      module_name: freemind_dagster.definitions
      location_name: freemind
