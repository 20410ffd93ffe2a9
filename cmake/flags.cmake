# Compiler settings shared by every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 14)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would let the compiler's choices change the draws; kernels ask for FMA by name.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wconversion -Wshadow)
# Enumerations name whole-number constants here, which may meet in any arithmetic.
add_compile_options("$<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion;-Wno-enum-enum-conversion>")
# A "unique" symbol cannot be made local, and would leak from the static library.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
# GCC's flow-based warnings misfire on instrumented code.
if(TOKUI_WERROR AND NOT (TOKUI_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU))
  add_compile_options(-Werror)
endif()
if(TOKUI_SANITIZE)
  add_compile_options(-fsanitize=${TOKUI_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${TOKUI_SANITIZE})
endif()
