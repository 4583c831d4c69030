"""The functions behind the commands. `sitecensus` exports them."""
