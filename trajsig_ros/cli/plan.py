"""trajsig plan"""

import argparse
from typing import Any

import yaml

from trajsig_ros.cli.options import add_config_option, name_list, settings_from
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.overwriting import protect_outputs
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.planning.joints import ArmSettings, plan_joints
from trajsig_ros.feedback.planning.planner import Planner
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.feedback.reproduction import PathSettings, reproduce
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.config import read_config
from trajsig_ros.io.tables import write_csv
from trajsig_ros.io.urdf import Robot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REFERENCE", help="a file from trajsig reference")
    add("-o", "--output", metavar="CSV", help="write the timed path")
    form = "X,Y,Z, with QX,QY,QZ,QW for a pose; or joint values, in order or as NAME=VALUE"
    add("--start", type=_end, metavar="A,B,...", help=f"{form} (default: as demonstrated)")
    add("--goal", type=_end, metavar="A,B,...", help="where it ends, likewise")
    add("--object", type=_end, metavar="X,Y,Z", help="where the reference's goal point is now")
    add("--point", default="", metavar="NAME", help="the point to plan for (default: the first)")
    add("--duration", type=float, default=0.0, metavar="S", help="(default: as demonstrated)")
    add("--rate", dest="path_rate", type=float, metavar="HZ", help="samples a second (default 50)")
    add("--force", action="store_true", help="plan far from the demonstrations; replace any file")
    add_config_option(parser)
    add = parser.add_argument_group("joints").add_argument
    add("--joints", action="store_true", help="plan the joints of a reference that has a point too")
    add("--urdf", metavar="FILE", help="plan the joints, within this robot's limits")
    add("--arm-joints", type=name_list, metavar="A,B", help="(default: the URDF's, less grippers)")
    add("--max-acceleration", type=float, metavar="RAD/S2", help="of each joint (default 2)")
    add("--joint-trajectory", metavar="YAML", help="write a trajectory_msgs/JointTrajectory")
    add = parser.add_argument_group("rebuilding from the signature, with no goal").add_argument
    add("--direction", type=_end, metavar="X,Y,Z", help="in which it goes")
    add("--scale", type=float, metavar="FACTOR", help="its size over the reference's")
    add("--generalised", action="store_true", help="use the signature that GMR generalises")


def run(arguments: argparse.Namespace) -> int:
    config = read_config(arguments.config) if arguments.config else {}
    settings = settings_from(PathSettings, arguments, config, "quality")
    arm = settings_from(ArmSettings, arguments, config, "quality")
    outputs = {"trajectory table": arguments.output, "joint trajectory": arguments.joint_trajectory}
    protect_outputs(outputs, [arguments.reference, arguments.config, arm.urdf], arguments.force)
    start, goal, duration, force = (
        vars(arguments)[key] for key in ("start", "goal", "duration", "force")
    )
    limited = any(
        vars(arguments)[key] is not None
        for key in ("urdf", "joint_trajectory", "arm_joints", "max_acceleration")
    )
    joints = limited or arguments.joints or isinstance(start, dict) or isinstance(goal, dict)
    reference, note = Reference.load(arguments.reference), ""
    if arguments.direction is not None or arguments.scale is not None or arguments.generalised:
        if goal is not None or arguments.object is not None or joints:
            raise TrajsigError("a rebuilt path takes no goal, object or joints")
        scale = 1.0 if arguments.scale is None else arguments.scale
        wish = start, arguments.direction, scale, duration, arguments.generalised
        path = reproduce(reference, arguments.point, *wish, settings)
    else:
        planner = Planner.of(reference, arguments.point, joints, settings)
        if planner.space.points or arguments.object is not None or not (limited or arm.urdf):
            path = planner.plan(start, goal, duration, force, arguments.object)
            note = "; no limits are checked without --urdf" * (not planner.space.points)
        elif not arm.urdf:
            raise TrajsigError("a joint trajectory needs the robot's limits; give --urdf")
        else:
            plan = plan_joints(planner, Robot.load(arm.urdf), start, goal, duration, force, arm)
            path, note = plan.trajectory, ", within the joints' limits"
            if arguments.joint_trajectory:
                text = yaml.safe_dump(plan.fields(), default_flow_style=None, sort_keys=False)
                with atomic_write(arguments.joint_trajectory) as file:
                    file.write(text.encode())
    if arguments.output:
        write_csv(arguments.output, path, orientations=True)
    values: Any = path.positions[:, 0] if path.names else path.channels
    first, last = (", ".join(f"{value:.3f}" for value in values[row]) for row in (0, -1))
    record = {
        "plan": arguments.output,
        "duration": path.duration,
        "samples": len(path),
        "start": values[0].tolist(),
        "goal": values[-1].tolist(),
        "channels": list(path.channel_names),
    }
    name = arguments.output or arguments.joint_trajectory or "The plan"
    emit(arguments, record, f"{name}: {path.duration:.1f} s from ({first}) to ({last}){note}")
    return 0


def _end(text: str) -> list[float] | dict[str, float]:
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        values = [float(value) for _, _, value in parts]
    except ValueError:
        values = []
    names = [name.strip() for name, _, _ in parts if name]
    if not values or len(set(names)) not in (0, len(values)):
        raise argparse.ArgumentTypeError(f"{text!r} is neither numbers nor NAME=NUMBER pairs")
    return dict(zip(names, values, strict=True)) if names else values
