"""A model's structure, turned into plans. Nothing here sums, integrates or samples."""
