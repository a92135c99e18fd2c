"""The nodes: wiring only, and the only code that imports rclpy."""
