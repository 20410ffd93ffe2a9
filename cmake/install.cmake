# What `cmake --install` puts in place, and the Debian package of the same files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

install(TARGETS tokui_cli tokui_static)
install(DIRECTORY include/tokui TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY examples TYPE DOC)

# find_package(tokui) gives tokui::tokui.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tokui)
set_target_properties(
  tokui_shared PROPERTIES EXPORT_NAME tokui INTERFACE_INCLUDE_DIRECTORIES
                          $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
install(TARGETS tokui_shared EXPORT tokui INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tokui NAMESPACE tokui:: FILE tokuiConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tokuiConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tokuiConfigVersion.cmake DESTINATION ${package_dir})

# The paths are relative to the file, since --prefix may change the prefix after this point.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_include ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(private_libs "")
foreach(library ${linked_libraries})
  get_filename_component(folder ${library} DIRECTORY)
  get_filename_component(name ${library} NAME_WE)
  string(REGEX REPLACE "^lib" "" name ${name})
  list(APPEND private_libs -L${folder} -l${name})
endforeach()
list(REMOVE_DUPLICATES private_libs)
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flags)
string(JOIN " " private_libs ${private_libs} -lz -pthread ${dl_flags} -l${cxx_runtime} -lm)
configure_file(${packaging}/tokui.pc.in tokui.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tokui.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
  install(CODE "
    execute_process(COMMAND \"${packaging}/manual\" \"$<TARGET_FILE:tokui_cli>\"
                    OUTPUT_FILE \"${PROJECT_BINARY_DIR}/tokui.1\" RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"cannot make the manual page from tokui --help\")
    endif()")
  install(FILES ${PROJECT_BINARY_DIR}/tokui.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES ${packaging}/completion.bash RENAME tokui
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${packaging}/completion.zsh RENAME _tokui
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tokui authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Bayesian model comparison by singular learning theory")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The tokui command, and libtokui with its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(netcdf_file MATCHES "^libnetcdf\\.so\\.([0-9]+)$")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libnetcdf${CMAKE_MATCH_1})
endif()
include(CPack)
