"""What `ColumnEncoder` computes from the training rows."""
