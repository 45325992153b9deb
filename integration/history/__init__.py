"""What neither service keeps: what happened to each check, what the sync changed in Soda, and who has been told."""
