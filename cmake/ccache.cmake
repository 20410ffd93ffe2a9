# With paths made relative, every copy of the sources that builds in its own build/ shares one
# compilation: the checkout, pip's clone and the R package.
option(TOKUI_CCACHE "Use ccache where it is installed" ON)
find_program(CCACHE ccache)
if(TOKUI_CCACHE AND CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()
