"""Running the trackers over camera bags and videos."""
