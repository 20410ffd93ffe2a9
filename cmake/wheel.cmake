# The compiled files of the Python wheel. pyproject.toml adds the package around them.
set(wheel_targets tokui_shared tokui_cli)
if(TARGET tokui_exact)
  list(APPEND wheel_targets tokui_exact)
endif()
if(APPLE)
  set(own_folder @loader_path)
else()
  set(own_folder $ORIGIN)
endif()
set_target_properties(${wheel_targets} PROPERTIES INSTALL_RPATH ${own_folder}
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel cannot hold the symbolic links of a versioned library.
set_property(TARGET tokui_shared PROPERTY VERSION)
set_property(TARGET tokui_shared PROPERTY SOVERSION)
set_target_properties(tokui_shared PROPERTIES SUFFIX ${module_suffix})
install(TARGETS ${wheel_targets} RUNTIME DESTINATION tokui/lib COMPONENT wheel
                                 LIBRARY DESTINATION tokui/lib COMPONENT wheel
                                 ARCHIVE DESTINATION unused EXCLUDE_FROM_ALL COMPONENT unused)
install(FILES packaging/_tokui_command.py DESTINATION . COMPONENT wheel)

# Windows finds a DLL beside the file that needs it, so all but the system's are copied there.
if(WIN32)
  get_filename_component(compiler_folder ${CMAKE_C_COMPILER} DIRECTORY)
  list(TRANSFORM linked_libraries REPLACE "/lib/[^/]*$" /bin OUTPUT_VARIABLE dll_folders)
  list(TRANSFORM wheel_targets REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE built)
  install(CODE "
    include(\"${CMAKE_CURRENT_LIST_DIR}/dlls.cmake\")
    tokui_copy_dlls(\"${built}\" \"${dll_folders};${compiler_folder}\"
                    \"\${CMAKE_INSTALL_PREFIX}/tokui/lib\")" COMPONENT wheel)
endif()

# auditwheel sees only what is linked, so a library that is loaded on demand is put in by name.
option(TOKUI_CARRY_NETCDF "Put libnetcdf in the wheel, for auditwheel to complete" OFF)
if(TOKUI_CARRY_NETCDF)
  get_filename_component(netcdf_path ${NETCDF_LIBRARY} REALPATH)
  install(FILES ${netcdf_path} DESTINATION tokui/lib RENAME ${netcdf_file} COMPONENT wheel)
endif()
