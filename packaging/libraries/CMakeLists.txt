# Builds the small libraries that a system's package manager may lack. SOURCES is a folder with the
# sources of each under its name, and LIBRARIES says which to take.
cmake_minimum_required(VERSION 3.16)
project(tokui_libraries LANGUAGES C)

set(SOURCES "" CACHE PATH "The folder of the libraries' sources")
set(LIBRARIES jansson liblbfgs libcsv librandom123 CACHE STRING "The libraries to install")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(jansson IN_LIST LIBRARIES)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(JANSSON_BUILD_DOCS OFF CACHE BOOL "")
  set(JANSSON_EXAMPLES OFF CACHE BOOL "")
  set(JANSSON_WITHOUT_TESTS ON CACHE BOOL "")
  add_subdirectory(${SOURCES}/jansson jansson)
endif()

if(liblbfgs IN_LIST LIBRARIES)
  add_library(lbfgs STATIC ${SOURCES}/liblbfgs/lib/lbfgs.c)
  target_include_directories(lbfgs PRIVATE ${SOURCES}/liblbfgs/include)
  install(TARGETS lbfgs)
  install(FILES ${SOURCES}/liblbfgs/include/lbfgs.h TYPE INCLUDE)
endif()

# It is under the LGPL, and so is linked dynamically.
if(libcsv IN_LIST LIBRARIES)
  add_library(csv SHARED ${SOURCES}/libcsv/libcsv.c)
  install(TARGETS csv)
  install(FILES ${SOURCES}/libcsv/csv.h TYPE INCLUDE)
endif()

if(librandom123 IN_LIST LIBRARIES)
  install(DIRECTORY ${SOURCES}/librandom123/include/Random123 TYPE INCLUDE)
endif()
