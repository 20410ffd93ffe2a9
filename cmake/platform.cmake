# Which half of src/platform is built, and what the system's compiler and linker must be told.
if(MSVC)
  message(FATAL_ERROR "tokui uses the vector types of GCC and Clang; see docs/install.md")
endif()

add_library(tokui_system_libraries INTERFACE)
if(WIN32)
  set(platform src/platform/windows)
  set(module_suffix .dll)
  add_compile_definitions(TOKUI_BUILDING _USE_MATH_DEFINES)
  # GCC cannot align the stack for AVX there.
  add_compile_options($<$<C_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
  # Eigen 3.4.0 takes Clang there for a GCC older than 5, and fails to compile for AVX-512.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-U__GXX_ABI_VERSION;-D__GXX_ABI_VERSION=1004>")
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -Wl,--stack,8388608") # TK_STACK_BYTES
else()
  set(platform src/platform/posix)
  set(module_suffix .so)
  find_package(Threads REQUIRED)
  target_link_libraries(tokui_system_libraries INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
  if(APPLE)
    add_compile_definitions(_DARWIN_C_SOURCE _REENTRANT)
  else()
    add_compile_definitions(_DEFAULT_SOURCE _XOPEN_SOURCE=700)
    set_property(SOURCE ${platform}/threads.c ${platform}/modules.c APPEND
                 PROPERTY COMPILE_OPTIONS -D_GNU_SOURCE)
  endif()
endif()

file(GLOB platform_sources CONFIGURE_DEPENDS ${platform}/*.c)
list(FILTER platform_sources EXCLUDE REGEX "/console\\.c$")

# The library's own are hidden from the command, which so has a copy of those that it needs.
set(cli_platform_sources ${platform}/clock.c ${platform}/console.c ${platform}/files.c)
