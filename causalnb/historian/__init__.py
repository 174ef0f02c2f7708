"""From files and servers to a History, and from any table to the rows that an engine can use."""
