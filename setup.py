"""The pip package: the library and the trajsig command. CMakeLists.txt builds the ROS package."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

HERE = Path(__file__).parent
MANIFEST = ElementTree.parse(HERE / "package.xml")


def requirements(name: str) -> list[str]:
    return (HERE / "requirements" / f"{name}.txt").read_text().splitlines()


setup(
    name="trajsig_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=[*find_packages(include=["trajsig_ros", "trajsig_ros.*"]), "trajsig_ros.definitions"],
    # Reading and writing bags needs the message definitions, also without ROS.
    package_dir={"trajsig_ros.definitions": "msg"},
    package_data={"": ["py.typed", "*.css", "*.html", "*.jinja", "*.js", "*.msg"]},
    install_requires=requirements("library"),
    extras_require={
        "dask": ["distributed"],
        "test": requirements("test"),
        "benchmark": ["aeon", "tslearn", *requirements("test")],
    },
    entry_points={"console_scripts": ["trajsig = trajsig_ros.cli.main:main"]},
)
