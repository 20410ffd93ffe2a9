# R builds its package itself. This target puts the C files where clang-tidy and editors find them.
find_path(R_INCLUDE Rinternals.h PATHS /usr/share/R/include /usr/lib/R/include)
if(R_INCLUDE)
  file(GLOB r_sources CONFIGURE_DEPENDS r/src/*.c)
  add_library(tokui_r OBJECT EXCLUDE_FROM_ALL ${r_sources})
  target_include_directories(tokui_r SYSTEM PRIVATE ${R_INCLUDE})
  target_link_libraries(tokui_r PRIVATE tokui_headers)
endif()
