"""What the app needs from the operating system: atomic files, logs, the keyring and child processes."""
