# The build reads the package's version from this line.
__version__ = "0.4.0"
