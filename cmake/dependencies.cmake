# Libraries that libtokui builds on. scripts/packages.txt names their Debian packages.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LBFGS REQUIRED IMPORTED_TARGET liblbfgs)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)

add_library(tokui_dependencies INTERFACE)
target_include_directories(tokui_dependencies SYSTEM INTERFACE ${RANDOM123_INCLUDE}
                                                               ${FAST_FLOAT_INCLUDE})
target_link_libraries(
  tokui_dependencies INTERFACE PkgConfig::SLEEF PkgConfig::JANSSON PkgConfig::LBFGS ${CSV_LIBRARY}
                               ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS} m)
