"""`noesis up`: the live watcher, and the processes around it."""
