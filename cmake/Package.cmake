# What find_package(admb) reads, and the packages that `cpack` makes.
include(CMakePackageConfigHelpers)
configure_file(cmake/admb-config.cmake.in admb-config.cmake @ONLY)
write_basic_package_version_file(admb-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/admb-config.cmake ${PROJECT_BINARY_DIR}/admb-config-version.cmake cmake/AddModel.cmake
  DESTINATION lib/cmake/admb)

# PBSadmb chooses its flags by the first line.
file(WRITE ${PROJECT_BINARY_DIR}/VERSION "13.2\nThat is the ADMB that admb-cl ${PROJECT_VERSION} is compatible with.\n")
install(FILES ${PROJECT_BINARY_DIR}/VERSION DESTINATION .)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION share/admb-cl)
install(DIRECTORY docs models examples DESTINATION share/admb-cl)
# For gpu-check.
install(DIRECTORY benchmarks DESTINATION share/admb-cl PATTERN __pycache__ EXCLUDE)
install(DIRECTORY tests/conformance DESTINATION share/admb-cl/tests PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_CONTACT "the admb-cl contributors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Statistical models by automatic differentiation, compatible with AD Model Builder")
  set(CPACK_PACKAGE_DESCRIPTION "It builds and fits ADMB's templates. It is independent of the ADMB Foundation.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageLayout.cmake)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)
  include(CPack)
endif()
