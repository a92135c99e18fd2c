# Stops autonomous driving while glass can't be seen, also when the locator itself has died.
twist_mux:
  ros__parameters:
    locks:
      glass_blind:
        topic: /glass/blind
        timeout: 0.5
        priority: 50  # above navigation's priority and below the joystick's
