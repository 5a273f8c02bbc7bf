"""Arrow IPC and Parquet. Only `sizes` can be imported without loading pyarrow."""
