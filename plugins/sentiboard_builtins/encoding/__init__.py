"""How `encoder` gets vectors out of a frozen transformer."""
