"""The lab: what this device can do, how fast, and how models differ on the same inputs."""
