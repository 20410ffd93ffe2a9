# libtokui, shared and static, and the unstripped archive that the tests reach into.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(platform/(posix|windows)|simd/kernels|theory/exact)/")
list(APPEND library_sources ${platform_sources})
file(GLOB kernel_sources CONFIGURE_DEPENDS src/simd/kernels/*.c src/simd/kernels/*.cpp)

add_library(tokui_headers INTERFACE)
target_include_directories(tokui_headers INTERFACE include src)
target_link_libraries(tokui_headers INTERFACE tokui_dependencies)

add_library(tokui_objects OBJECT ${library_sources})
target_compile_definitions(tokui_objects PRIVATE TK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tokui_objects PRIVATE tokui_headers)
# The host's locale must not reach the library. As this header comes first, a file that needs a
# feature macro gets it from the build.
set(in_c_locale "$<$<COMPILE_LANGUAGE:C>:SHELL:-include platform/c_locale.h>")
target_compile_options(tokui_objects PRIVATE ${in_c_locale})
set(objects $<TARGET_OBJECTS:tokui_objects>)
set(object_targets tokui_objects)

# Compiles every kernel file for one instruction set.
macro(tokui_add_kernels isa)
  add_library(tokui_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(tokui_${isa} PRIVATE TK_ISA=${isa})
  target_compile_options(tokui_${isa} PRIVATE ${ARGN})
  target_link_libraries(tokui_${isa} PRIVATE tokui_headers)
  list(APPEND objects $<TARGET_OBJECTS:tokui_${isa}>)
  list(APPEND object_targets tokui_${isa})
endmacro()

set(TOKUI_PORTABLE_LANES 2 CACHE STRING "Width of the portable kernels; 8 rehearses AVX-512's")
tokui_add_kernels(portable -DTK_PORTABLE_LANES=${TOKUI_PORTABLE_LANES} -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # zig's Clang 18 and 19 leave the 512-bit registers off unless they are asked for.
  set(wide_registers "")
  if(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION MATCHES "^1[89]")
    set(wide_registers -mevex512)
  endif()
  tokui_add_kernels(avx2 -DTK_BUILD_AVX2 -mavx2 -mfma)
  tokui_add_kernels(avx512 -DTK_BUILD_AVX512 -mavx512f -mavx512dq -mfma ${wide_registers})
endif()

add_library(tokui_internal STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(tokui_internal PUBLIC tokui_headers)

add_library(tokui_shared SHARED ${objects})
set_target_properties(tokui_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

if(APPLE OR WIN32 OR TOKUI_SANITIZE)
  add_library(tokui_static STATIC ${objects})
else()
  # An archive ignores visibility, so merge the objects and make their hidden symbols local.
  add_custom_command(
    OUTPUT tokui.o
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o merged.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tokui_* merged.o tokui.o
    DEPENDS ${object_targets} ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(tokui_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/tokui.o)
endif()

foreach(library tokui_shared tokui_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tokui LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC include)
  target_link_libraries(${library} PRIVATE tokui_dependencies)
endforeach()
