"""The pipeline: from a manifest to documents, and on to chunks, symbols, summaries and their vectors.

Each stage compares the rows that its upstream calls for with the rows that it has, and mends the difference.
Retries, crash recovery and changed settings are therefore all the same thing: run the stage again.
"""
