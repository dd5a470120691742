"""Read and write tables: CSV, workbooks, and rows in memory."""
