"""CSV and TSV, as programs and spreadsheets write them."""
