"""JSON: an object of columns, an array of records, or a record on each line."""
