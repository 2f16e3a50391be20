"""The control flow: tasks, the scheduler, events and configurations."""
