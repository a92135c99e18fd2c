"""Read and write bags without ROS."""
