# The stereo tracker on simulated images, to try it with no camera.
#   ros2 launch trajsig_ros stereo.launch.py config:=simulated_rig
/**/simulated_rig:
  ros__parameters:
    occlusion_period: 4.0

/**/stereo_tracker:
  ros__parameters:
    colors: [red]

/**/triangulator:
  ros__parameters:
    fixed_frame: ""
