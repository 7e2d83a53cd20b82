"""`noesis sync`: what to sync, whether there is anything to do, and the report."""
