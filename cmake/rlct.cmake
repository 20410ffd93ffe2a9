# The exact-algebra module, which alone links FLINT. src/theory/threshold.c loads it on demand.
include(GNUInstallDirs)
find_path(FLINT_INCLUDE flint/fmpz_mpoly_factor.h)
find_library(FLINT_LIBRARY flint)
find_library(GMP_LIBRARY gmp)

file(RELATIVE_PATH module_place ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tokui)
set_property(SOURCE src/theory/threshold.c PROPERTY COMPILE_DEFINITIONS
             TK_MODULE_PLACE="${module_place}" TK_MODULE_SUFFIX="${module_suffix}")

if(NOT (FLINT_INCLUDE AND FLINT_LIBRARY AND GMP_LIBRARY))
  message(WARNING "FLINT was not found, so tokui rlct will know only its catalogue")
  return()
endif()

file(GLOB exact_sources CONFIGURE_DEPENDS src/theory/exact/*.c)
add_library(
  tokui_exact MODULE ${exact_sources} src/base/arena.c src/base/error.c src/base/text.c
  src/platform/c_locale.c ${platform}/characters.c ${platform}/clock.c ${platform}/locale.c
  ${platform}/memory.c)
set_target_properties(tokui_exact PROPERTIES OUTPUT_NAME tokui-exact PREFIX "" SUFFIX ${module_suffix})
target_compile_definitions(tokui_exact PRIVATE TK_VERSION="${PROJECT_VERSION}")
target_compile_options(tokui_exact PRIVATE ${in_c_locale})
target_include_directories(tokui_exact PRIVATE include src)
target_include_directories(tokui_exact SYSTEM PRIVATE ${FLINT_INCLUDE})
target_link_libraries(tokui_exact PRIVATE ${FLINT_LIBRARY} ${GMP_LIBRARY} tokui_system_libraries)
add_dependencies(tokui_cli tokui_exact)
install(TARGETS tokui_exact LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tokui)
