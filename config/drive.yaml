# Drive a robot with bare hands before one camera. Teach these gestures, with stop as a pose.
#   trajsig run config/drive.yaml
# Then start examples/gesture_drive.py, or joy_teleop with examples/joy_teleop.yaml.
/**/mono_tracker:
  ros__parameters:
    image_topic: image_raw
    landmarks: hands

/**/recognizer:
  ros__parameters:
    wake: attention
    armed_for: 5.0
    always_on: [stop]
    buttons: [stop, forward, back, left, right]  # 0, 1, 2, 3, 4
    press_time: 1.0
