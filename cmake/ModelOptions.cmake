# How a model is compiled and linked on this system, by `admb` and by other CMake projects. It sets these lists:
#   model_options          for compiling
#   link_arguments         for linking a program or a library
#   program_arguments      besides those, for a program
#   static_arguments       besides those, for `admb -p`
# A model's program needs only the system's own libraries, so that it can be handed on as one file.
include(CheckCXXSymbolExists)

string(REGEX MATCH "-stdlib=[^ ]+" standard_library "${CMAKE_CXX_FLAGS}")
set(model_options -fno-math-errno -fno-trapping-math -Wno-psabi -D_USE_MATH_DEFINES -DUSE_ADMB_CONTRIBS ${standard_library})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE link_arguments)
list(APPEND link_arguments -pthread ${standard_library})
set(program_arguments)
set(static_arguments)

if(NOT APPLE)
  set(static_arguments -static-libstdc++ -static-libgcc)
endif()
if(ADMB_STATIC_RUNTIME)
  list(APPEND program_arguments ${static_arguments})
endif()

# These have the files that a model opens by itself found by find_file(); see base/platform/fopen.cpp.
check_cxx_symbol_exists(__GLIBC__ cstdio ADMB_HAS_GLIBC)
if(ADMB_HAS_GLIBC)
  set(own_files_argument -Wl,--undefined=admb_fopen)
  foreach(name fopen fopen64)
    string(APPEND own_files_argument ,--defsym=${name}=admb_fopen,--export-dynamic-symbol=${name})
  endforeach()
endif()

if(WIN32)
  # MinGW's run-time libraries are not part of Windows. For the second flag, see base/replaceable.hpp.
  list(APPEND link_arguments -static -Wl,--allow-multiple-definition)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC aligns Windows' stack to 16 bytes, and then stores wider vectors there as if it had aligned it for them.
    # And an ordinary object file holds at most 32,767 sections, of which each inline function takes several.
    set(assembler_options -Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
    list(APPEND model_options ${assembler_options})
    target_compile_options(admb_settings INTERFACE ${assembler_options})
    list(APPEND program_arguments -Wl,--wrap=__emutls_get_address)  # See base/platform/windows_tls.cpp.
  endif()

  # A linker would not take the manifest from an archive, so it is an object of its own.
  set(platform ${PROJECT_SOURCE_DIR}/admb/base/platform)
  set(manifest ${PROJECT_BINARY_DIR}/lib/admb-manifest.o)
  add_custom_command(OUTPUT ${manifest} DEPENDS ${platform}/windows.rc ${platform}/windows.manifest
    COMMAND ${CMAKE_RC_COMPILER} -O coff -I ${platform} ${platform}/windows.rc ${manifest} VERBATIM)
  add_custom_target(admb_manifest DEPENDS ${manifest})
  install(FILES ${manifest} DESTINATION lib)
endif()
