# One program for each test_*.c. pytest finds and runs their cases (see conftest.py).
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c fuzz/fuzz.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC tokui_internal PkgConfig::CMOCKA)

if(TOKUI_SANITIZE MATCHES fuzzer)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtimes
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(LIBFUZZER NAMES clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}
                               clang_rt.fuzzer_no_main HINTS ${runtimes} REQUIRED)
  target_compile_definitions(test_support PRIVATE TOKUI_LIBFUZZER)
  target_link_libraries(test_support PUBLIC ${LIBFUZZER})
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(name MATCHES allocation)
    target_link_options(${name} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  endif()
endforeach()

# The global search by itself, with ranges and known zeros that no command takes as they stand.
if(TARGET tokui_exact)
  add_executable(least_driver rlct/least_driver.c $<TARGET_OBJECTS:tokui_exact>)
  target_link_libraries(least_driver PRIVATE tokui_headers ${FLINT_LIBRARY} ${GMP_LIBRARY} m)
  target_include_directories(least_driver SYSTEM PRIVATE ${FLINT_INCLUDE})
endif()
