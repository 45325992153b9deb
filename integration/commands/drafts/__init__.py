"""--draft-contracts: Soda v4 contracts from what Collibra knows about the columns of each synced dataset."""
