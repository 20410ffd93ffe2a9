# The compiled files of the Python wheel. pyproject.toml adds the package around them.
set(wheel_targets tokui_shared tokui_cli)
if(TARGET tokui_exact)
  list(APPEND wheel_targets tokui_exact)
endif()
set_target_properties(${wheel_targets} PROPERTIES INSTALL_RPATH $ORIGIN
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel cannot hold the symbolic links of a versioned library.
set_property(TARGET tokui_shared PROPERTY VERSION)
set_property(TARGET tokui_shared PROPERTY SOVERSION)
set_target_properties(tokui_shared PROPERTIES SUFFIX .so)
install(TARGETS ${wheel_targets} DESTINATION tokui/lib COMPONENT wheel)
install(PROGRAMS packaging/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME tokui
        COMPONENT wheel)

# auditwheel sees only what is linked, so a library that is loaded on demand is put in by name.
option(TOKUI_CARRY_NETCDF "Put libnetcdf in the wheel, for auditwheel to complete" OFF)
if(TOKUI_CARRY_NETCDF)
  get_filename_component(netcdf_path ${NETCDF_LIBRARY} REALPATH)
  install(FILES ${netcdf_path} DESTINATION tokui/lib RENAME ${netcdf_file} COMPONENT wheel)
endif()
