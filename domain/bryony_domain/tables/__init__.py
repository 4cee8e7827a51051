"""What all games have in common: seats, stakes, timers, draws, settlement and voids."""
