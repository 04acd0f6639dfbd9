"""A model as a stand-alone Python script."""
