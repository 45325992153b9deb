"""--init: finds the types in a tenant, and writes a config or compares one. It changes nothing in either service."""
