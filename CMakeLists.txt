cmake_minimum_required(VERSION 3.16)
project(tokui VERSION 0.2.0 LANGUAGES C CXX)

option(TOKUI_TESTS "Build the tests" OFF)
option(TOKUI_WERROR "Treat warnings as errors" OFF)
set(TOKUI_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/ccache.cmake)
include(cmake/flags.cmake)
include(cmake/platform.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(APPEND cli_sources ${cli_platform_sources})
add_executable(tokui_cli ${cli_sources})
target_include_directories(tokui_cli PRIVATE src)
set_target_properties(tokui_cli PROPERTIES OUTPUT_NAME tokui)
target_link_libraries(tokui_cli PRIVATE tokui_static)

include(cmake/rlct.cmake)
include(cmake/mpi.cmake)

if(TARGET tokui_exact)
  add_dependencies(tokui_shared tokui_exact)
  add_dependencies(tokui_static tokui_exact)
endif()

if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()

if(TOKUI_TESTS)
  add_subdirectory(tests)
  include(cmake/r.cmake)
endif()
