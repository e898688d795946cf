"""One strict reader for each known format. Each gives None for a table that is not of its kind."""

from trajsig_ros.io.tables.formats import (
    deeplabcut,
    euroc,
    motive,
    plotjuggler,
    qualisys,
    ros_echo,
    trc,
    vicon,
)

FORMATS = (
    motive.layout,
    vicon.layout,
    qualisys.layout,
    trc.layout,
    deeplabcut.layout,
    euroc.layout,
    plotjuggler.layout,
    ros_echo.ros1_layout,
    ros_echo.ros2_layout,
    ros_echo.script_layout,
)
