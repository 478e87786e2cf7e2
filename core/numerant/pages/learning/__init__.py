"""What a stack can teach of its writers' hands, and what comes of it. The training itself is in `numerant_training`."""
