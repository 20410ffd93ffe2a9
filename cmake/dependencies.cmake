# Libraries that libtokui builds on. scripts/packages.txt names their Debian packages.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LBFGS REQUIRED IMPORTED_TARGET liblbfgs)
pkg_check_modules(EIGEN REQUIRED eigen3>=3.4)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

# libnetcdf is loaded on demand, by the name that programs linked against it would record.
find_path(NETCDF_INCLUDE netcdf_mem.h REQUIRED)
find_library(NETCDF_LIBRARY netcdf REQUIRED)
get_filename_component(netcdf_file ${NETCDF_LIBRARY} REALPATH)
if(netcdf_file MATCHES "/(libnetcdf\\.so\\.[0-9]+)")
  set(netcdf_file ${CMAKE_MATCH_1})
endif()

add_library(tokui_dependencies INTERFACE)
target_include_directories(tokui_dependencies SYSTEM INTERFACE ${RANDOM123_INCLUDE}
                           ${FAST_FLOAT_INCLUDE} ${NETCDF_INCLUDE} ${EIGEN_INCLUDE_DIRS})
# Eigen is used under the MPL alone. It throws when memory runs out, which needs the C++ runtime.
target_compile_definitions(tokui_dependencies INTERFACE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
if(APPLE)
  set(cxx_runtime c++)
else()
  set(cxx_runtime stdc++)
endif()
target_compile_definitions(tokui_dependencies INTERFACE TK_NETCDF_LIBRARY="${netcdf_file}")
target_link_libraries(
  tokui_dependencies INTERFACE PkgConfig::SLEEF PkgConfig::JANSSON PkgConfig::LBFGS ${CSV_LIBRARY}
                               ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS} ${cxx_runtime} m)
