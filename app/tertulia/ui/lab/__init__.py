"""The lab: the device report, the speed test and the comparison."""
