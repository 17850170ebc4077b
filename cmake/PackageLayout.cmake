# Users' tools expect ADMB in a folder of its own, so the .deb has one, with links to its commands. CPack reads this
# file for each kind of package, and again once the .deb's files are in place.
set(home /opt/admb-cl)
if(CPACK_GENERATOR STREQUAL DEB AND NOT CPACK_PRE_BUILD_SCRIPTS)
  set(CPACK_PACKAGING_INSTALL_PREFIX ${home})
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_FILE})
elseif(CPACK_GENERATOR STREQUAL DEB)
  file(GLOB commands RELATIVE ${CPACK_TEMPORARY_DIRECTORY}${home}/bin ${CPACK_TEMPORARY_DIRECTORY}${home}/bin/*)
  file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/usr/bin)
  foreach(command ${commands})
    file(CREATE_LINK ${home}/bin/${command} ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/${command} SYMBOLIC)
  endforeach()
endif()
