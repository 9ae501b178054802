"""Files of records with named fields: JSON, JSON Lines and Parquet."""
