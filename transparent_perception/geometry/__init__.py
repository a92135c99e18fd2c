"""Where glass is: a segmentation, depth and a camera become panes, objects and a scan."""
