# admb_link_arguments(RESULT LIBRARY...) gives the arguments that link a model with these libraries. They go by name, so
# that a copy on another machine finds them too, and where there is one by the name with a version, which needs no
# development package.
function(admb_link_arguments result)
  set(arguments)
  foreach(library ${ARGN})
    file(REAL_PATH ${library} library)
    get_filename_component(folder ${library} DIRECTORY)
    get_filename_component(name ${library} NAME)
    string(REGEX MATCH "^.*\\.so\\.[0-9]+" versioned ${name})
    if(versioned AND EXISTS ${folder}/${versioned})
      set(name :${versioned})
    else()
      string(REGEX REPLACE "^(lib)?([^.]*).*" "\\2" name ${name})
    endif()
    list(APPEND arguments -L${folder} -l${name})
    # A program would not find a shared library that lies outside the system's folders, as conda's do.
    if(UNIX AND NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND arguments -Wl,-rpath,${folder})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES arguments)
  set(${result} ${arguments} -pthread PARENT_SCOPE)
endfunction()
