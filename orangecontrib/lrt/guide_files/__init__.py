"""Reading the GUIDE program's files: a description (.dsc) and the data that it names."""
