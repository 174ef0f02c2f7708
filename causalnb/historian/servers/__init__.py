"""SQL databases and OPC UA servers, opened as tables of cells."""
