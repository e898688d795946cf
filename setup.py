"""The pip package: the library and the trajsig command. CMakeLists.txt builds the ROS package."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

HERE = Path(__file__).parent
MANIFEST = ElementTree.parse(HERE / "package.xml")
# Bags need the message definitions, and --config the shipped configurations, also without ROS.
DATA_FOLDERS = {"trajsig_ros.definitions": "msg", "trajsig_ros.presets": "config"}


def requirements(name: str) -> list[str]:
    lines = (HERE / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


EXTRAS = {
    path.stem.removeprefix("extra-"): requirements(path.stem)
    for path in sorted(HERE.glob("requirements/extra-*.txt"))
}
ALL = [line for lines in EXTRAS.values() for line in lines]

setup(
    name="trajsig_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=[*find_packages(include=["trajsig_ros", "trajsig_ros.*"]), *DATA_FOLDERS],
    package_dir=DATA_FOLDERS,
    package_data={
        "": ["py.typed", "*.html", "*.msg", "*.xml", "*.yaml"],
        "trajsig_ros.view": ["page/*"],
    },
    install_requires=requirements("library"),
    extras_require={
        **EXTRAS,
        "all": ALL,
        "test": [*ALL, *requirements("test")],
        "benchmark": ["aeon", "tslearn", *ALL, *requirements("test")],
    },
    entry_points={"console_scripts": ["trajsig = trajsig_ros.cli.main:main"]},
)
