"""The one place that writes: a tenant's LanceDB tables."""

import os

os.environ.setdefault("LANCEDB_LOG", "off")  # read when lancedb is imported; what matters is raised
