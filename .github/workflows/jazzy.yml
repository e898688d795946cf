name: ROS 2 Jazzy

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: ros:jazzy-ros-base
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install the dependencies of package.xml
        run: |
          apt-get update
          rosdep update --rosdistro jazzy
          rosdep install --from-paths . --ignore-src --rosdistro jazzy -y
      - name: Test
        run: source /opt/ros/jazzy/setup.bash && make lint test
      - name: Demo
        run: source /opt/ros/jazzy/setup.bash && make demo
