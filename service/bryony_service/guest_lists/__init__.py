"""Guest lists, read as people save them."""
