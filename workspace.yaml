load_from:
  - python_module:
      module_name: noesis_assets.definitions
      location_name: noesis
      working_directory: .
