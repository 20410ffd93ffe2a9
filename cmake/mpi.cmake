# tokui-mpi: the same program, sharing simulate and compare among the ranks of mpiexec. It is a
# second executable because MPI libraries differ in ABI, and libtokui links none of them.
option(TOKUI_MPI "Build tokui-mpi" OFF)

if(TOKUI_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
elseif(TOKUI_TESTS AND NOT TOKUI_SANITIZE)
  find_package(MPI QUIET COMPONENTS C)
else()
  return()
endif()

if(MPI_C_FOUND)
  set(mpi_sources ${cli_sources} cli/mpi/ranks.c)
  list(FILTER mpi_sources EXCLUDE REGEX "/alone\\.c$")
  add_executable(tokui_mpi ${mpi_sources})
  set_target_properties(tokui_mpi PROPERTIES OUTPUT_NAME tokui-mpi)
  target_include_directories(tokui_mpi PRIVATE src)
  target_link_libraries(tokui_mpi PRIVATE tokui_static MPI::MPI_C)
endif()
