"""Reading and writing: bags, tables, data sets, configuration and versioned array files."""
