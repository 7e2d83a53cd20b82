"""One source file into its outline: what it declares, what it calls, and where its symbols lie."""
