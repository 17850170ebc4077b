# admb_add_model(NAME TEMPLATE [SOURCE...]) makes the program NAME from a template and any more C++ sources.
function(admb_add_model name template)
  get_filename_component(template ${template} ABSOLUTE)
  get_filename_component(folder ${template} DIRECTORY)
  set(translated ${CMAKE_CURRENT_BINARY_DIR}/${name}.model/${name})
  file(GLOB kernels CONFIGURE_DEPENDS ${folder}/*.cl)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.model)
  set(translator admb::tpl2cpp)
  if(ADMB_HOST_TPL2CPP)  # In a cross-build, the path of one that runs here.
    set(translator ${ADMB_HOST_TPL2CPP})
  endif()
  add_custom_command(OUTPUT ${translated}.cpp ${translated}.htp
    COMMAND ${translator} -o ${translated}.cpp ${template}
    DEPENDS ${template} ${kernels} ${translator} VERBATIM)
  add_executable(${name} ${translated}.cpp ${ARGN})
  target_include_directories(${name} PRIVATE ${folder})
  target_link_libraries(${name} PRIVATE admb::admb)
endfunction()
