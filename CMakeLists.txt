cmake_minimum_required(VERSION 3.20)
project(trajsig_ros)

# The executables must run under the Python whose venv holds numba and rosbags.
if(NOT Python3_EXECUTABLE AND DEFINED ENV{VIRTUAL_ENV})
  set(Python3_EXECUTABLE "$ENV{VIRTUAL_ENV}/bin/python" CACHE FILEPATH "")
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(interface_dependencies action_msgs builtin_interfaces geometry_msgs nav_msgs std_msgs
  trajectory_msgs)
foreach(dependency ${interface_dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

option(PYTHON_MESSAGES_ONLY "Leave out the messages' C++ type support" OFF)
if(PYTHON_MESSAGES_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${interface_dependencies})
if(PYTHON_MESSAGES_ONLY)
  # Reading their headers once, and not for each message, takes a third off the build.
  foreach(part generator_py typesupport_c typesupport_fastrtps_c typesupport_introspection_c)
    set_target_properties(${PROJECT_NAME}__rosidl_${part}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endif()
# CMake refuses to export NumPy's include folder from a venv inside the checkout. Nothing needs it.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")

# ament_python_install_package would clash with the generated package of the same name, so the
# sources are installed into that one.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "*.nb?" EXCLUDE)
# The library finds these beside itself, as in the pip package.
install(DIRECTORY config/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/presets")
install(DIRECTORY msg/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/definitions")

function(install_executable name module arguments)
  configure_file(scripts/executable.in "executables/${name}" @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/${name}" DESTINATION ${ARGN})
endfunction()

set(node_table "${PROJECT_SOURCE_DIR}/${PROJECT_NAME}/io/config.py")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${node_table}")
file(READ "${node_table}" nodes)
string(REGEX MATCH "\nNODES = \\(([^)]*)\\)" nodes "${nodes}")
string(REGEX MATCHALL "[a-z_]+" nodes "${CMAKE_MATCH_1}")
foreach(node ${nodes})
  install_executable(${node} nodes.runner "\"${node}\"" lib/${PROJECT_NAME})
endforeach()
install_executable(trajsig cli.main "" lib/${PROJECT_NAME})
install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/trajsig" DESTINATION bin)

install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE)

if(BUILD_TESTING)
  add_test(NAME pytest COMMAND "${Python3_EXECUTABLE}" -m pytest
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
