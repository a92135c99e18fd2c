# Merge into your collision monitor's settings, and fit the polygon to your robot.
# Humble drives on when a source falls silent, so also use the lock in twist_mux.yaml.
collision_monitor:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom
    source_timeout: 1.0
    polygons: [glass_stop]
    glass_stop:
      type: polygon
      points: [0.45, 0.3, 0.45, -0.3, 0.0, -0.3, 0.0, 0.3]
      action_type: stop
      max_points: 3
    observation_sources: [glass]
    glass:
      type: scan
      topic: /glass/scan
