# MPI lies in a library of its own, which a model loads only under a launcher.
if(ADMB_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(ADMB_MPI AND MPI_FOUND)
  add_library(admb_mpi MODULE admb/mpi/messenger.cpp)
  set_target_properties(admb_mpi PROPERTIES OUTPUT_NAME admb-mpi PREFIX lib WINDOWS_EXPORT_ALL_SYMBOLS ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(admb_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(admb_mpi PRIVATE MPI::MPI_CXX)
  add_dependencies(admb_tool admb_mpi)
  install(TARGETS admb_mpi LIBRARY DESTINATION lib)
endif()
