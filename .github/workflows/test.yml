name: Test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  python:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.12
            3.14
      - run: test/run

  ros:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/transparent_perception
      - name: Install as on a robot
        run: src/transparent_perception/docker/install
      - name: Test the installed package, with Ubuntu's own pytest
        run: |
          source install/setup.bash
          colcon test --return-code-on-test-failure --event-handlers console_direct+
      - name: Test the nodes
        env:
          PIP_BREAK_SYSTEM_PACKAGES: 1
          PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1  # ROS's plugins are for Ubuntu's pytest
          ROS_PYTHON_CHECK_FIELDS: 1  # as Humble always does
        run: |
          source install/setup.bash
          cp -r src/transparent_perception/{config,test,testbed,pyproject.toml} .
          pip install --user -r test/ros/tools.txt -c "config/constraints-$ROS_DISTRO.txt"
          python3 -m pytest test/ros
