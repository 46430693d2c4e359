"""What a network is: its nodes, how parameters describe them, and their first weights."""
