cmake_minimum_required(VERSION 3.16)
project(har_nodes)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# ament_python_install_package would clash with the package that rosidl generates under the same name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY har_nodes/ DESTINATION "${python_dir}/${PROJECT_NAME}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# Written here, not by setuptools, so that they run on our venv's Python and not on colcon's.
function(install_executable name arguments)
  configure_file(resource/executable.in "executables/${name}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/${name}" DESTINATION lib/${PROJECT_NAME})
endfunction()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(venv "${CMAKE_INSTALL_PREFIX}/opt/${PROJECT_NAME}/venv")
install_executable(har "")
foreach(node skeleton object encoder motion fusion)
  install_executable(${node}_node "\"run\", \"--nodes\", \"${node}\", ")
endforeach()
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/har" DESTINATION bin)

# rosdep cannot give the Python packages of setup.cfg in the versions that we need, so this puts them in `venv`.
configure_file(resource/install_dependencies.in executables/install_dependencies @ONLY)
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/install_dependencies" DESTINATION lib/${PROJECT_NAME})
install(FILES setup.cfg resource/make_venv.sh DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" TIMEOUT 900)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
