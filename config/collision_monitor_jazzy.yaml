# Merge into your collision monitor's settings, and fit the polygon to your robot.
# Jazzy stops the robot when a source is silent for `source_timeout`.
collision_monitor:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom
    source_timeout: 1.0
    polygons: [glass_stop]
    glass_stop:
      type: polygon
      points: "[[0.45, 0.3], [0.45, -0.3], [0.0, -0.3], [0.0, 0.3]]"
      action_type: stop
      min_points: 4
    observation_sources: [glass]
    glass:
      type: scan
      topic: /glass/scan
