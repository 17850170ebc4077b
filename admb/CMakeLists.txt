include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

add_library(admb_settings INTERFACE)
target_include_directories(admb_settings INTERFACE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(admb_settings INTERFACE ADMB_VERSION="${PROJECT_VERSION}" EIGEN_DONT_PARALLELIZE)
# The floating-point flags let the compiler move and vectorise arithmetic. They change no value, and keep NaN.
# Kernels join conditions with & and |, which work lane by lane.
target_compile_options(admb_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi $<$<BOOL:${ADMB_WARNINGS_AS_ERRORS}>:-Werror>
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-bitwise-instead-of-logical>
  "$<$<CONFIG:Release>:-O2>" "$<$<STREQUAL:$<CONFIG>,>:-O2;-DNDEBUG>" -fno-math-errno -fno-trapping-math
  $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
# Every operation reads the thread's tape. In a program the linker turns this way of reaching it into a plain offset, and
# in a library from `admb -d` it still lets dlopen succeed, which -ftls-model=initial-exec would not.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mtls-dialect=gnu2 ADMB_HAS_TLS_DESCRIPTORS)
if(ADMB_HAS_TLS_DESCRIPTORS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_compile_options(admb_settings INTERFACE -mtls-dialect=gnu2)
endif()
target_link_libraries(admb_settings INTERFACE fmt::fmt-header-only Eigen3::Eigen Boost::headers FastFloat::fast_float)
include(${PROJECT_SOURCE_DIR}/cmake/ModelOptions.cmake)

admb_layer(base PARTS input platform)
admb_layer(process USES base)
admb_layer(simd USES base)
admb_layer(sparse USES simd)
admb_layer(kernels USES simd)
admb_layer(device USES kernels PARTS cpu opencl)
admb_layer(tape USES device)
admb_layer(hessian USES tape)
admb_layer(graph USES hessian PARTS loops)
admb_layer(arrays USES tape)
admb_layer(math USES arrays hessian sparse)
admb_layer(contrib USES math)
admb_layer(supplement USES math)
admb_layer(densities USES supplement)
admb_layer(objective USES graph)
admb_layer(optimise USES objective)
admb_layer(sampling USES objective sparse)
admb_layer(laplace USES objective sparse PARTS resident sweeps)
admb_layer(model USES math optimise PARTS roles)
admb_layer(analysis USES model sampling laplace PARTS effects profile)
admb_layer(review USES analysis)
admb_layer(output USES review PARTS review)
admb_layer(cli USES output process PARTS review session)
admb_layer(signatures USES contrib densities model)
target_include_directories(admb_signatures PRIVATE include)
# A thousand relays, which few models call and none often, are not worth optimising.
set_source_files_properties(signatures/signatures.cpp PROPERTIES COMPILE_OPTIONS -O0)
get_property(library_layers GLOBAL PROPERTY ADMB_LAYERS)
admb_layer(tpl USES base)

# For scripts/sanitize. The unit tests spend less time in these layers than optimising them would take.
foreach(layer base process math contrib supplement densities model analysis review output cli tpl)
  target_compile_options(admb_${layer} PRIVATE $<$<CONFIG:Sanitized>:-O0>)
endforeach()
set_source_files_properties(base/platform/fopen.cpp base/platform/windows.cpp base/platform/windows_tls.cpp
  base/platform/parent_pipes.cpp review/distribution.cpp cli/mcmc_eval.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A density is long chains of dependent arithmetic, which run a third faster when GCC interleaves them.
set_source_files_properties(kernels/count_kernels.cpp kernels/kernel_parts.cpp kernels/continuous_kernels.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>)

target_link_libraries(admb_simd PUBLIC Threads::Threads)
admb_embed_kernels(${CMAKE_CURRENT_BINARY_DIR}/compound_poisson_source.hpp compound_poisson)
if(ADMB_OPENCL)
  admb_embed_kernels(${CMAKE_CURRENT_BINARY_DIR}/opencl_sources.hpp library real batch sums reductions lstm
    row_operations long_groups sweeps)
  target_include_directories(admb_device SYSTEM PRIVATE ${OPENCL_HEADERS} ${OPENCL_CPP_HEADERS} ${CLBLAST_HEADERS})
  set_source_files_properties(device/opencl/no_opencl.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  file(GLOB opencl_sources device/opencl/opencl_*.cpp)
  set_source_files_properties(${opencl_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()

foreach(name model_options link_arguments program_arguments)
  set(${name} ${${name}} PARENT_SCOPE)
endforeach()
set(settings "#pragma once\n#include <string>\n#include <vector>\nnamespace admb::build_settings {\n")
string(APPEND settings "constexpr const char* compiler = \"${CMAKE_CXX_COMPILER}\";\n")
foreach(name model_options link_arguments program_arguments static_arguments own_files_argument)
  list(TRANSFORM ${name} REPLACE ".+" "std::string(\"\\0\")" OUTPUT_VARIABLE quoted)
  list(JOIN quoted ", " quoted)
  string(APPEND settings "inline std::vector<std::string> ${name}() { return {${quoted}}; }\n")
endforeach()
file(GENERATE OUTPUT build_settings.hpp CONTENT "${settings}}\n")

add_library(admb STATIC)
target_link_libraries(admb PUBLIC ${library_layers} ${link_arguments})
target_link_options(admb INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${program_arguments};${manifest}>")
if(WIN32)
  add_dependencies(admb admb_manifest)
endif()
target_include_directories(admb PUBLIC include)
install(TARGETS admb ARCHIVE DESTINATION lib)

# For a project that fetches this one: the same target as find_package(admb) gives, with none of our own settings.
add_library(admb_for_models INTERFACE)
target_link_libraries(admb_for_models INTERFACE $<LINK_ONLY:admb>)
target_include_directories(admb_for_models SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/include/admb-cl)
target_compile_features(admb_for_models INTERFACE cxx_std_17)
target_compile_options(admb_for_models INTERFACE ${model_options})
add_library(admb::admb ALIAS admb_for_models)

add_subdirectory(tools)

# Models see the fronts in include/, what those include, and what compiles a user's kernel. All else is internal.
file(GLOB fronts CONFIGURE_DEPENDS include/*)
admb_publish_headers(${fronts} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/host_kernel.hpp ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernel_library.inc)

# Programs may include a header by the name that an earlier release installed it under.
admb_forward_header(device/host_kernel.hpp kernels/host_kernel.hpp)
admb_forward_header(device/kernel.hpp kernels/kernel.hpp)
admb_forward_header(device/kernel_library.inc kernels/kernel_library.inc)
admb_forward_header(device/lanes.hpp simd/lanes.hpp)
admb_forward_header(math/ecolib.hpp contrib/ecolib.hpp)
admb_forward_header(math/qfclib.hpp contrib/qfclib.hpp)
admb_forward_header(math/statslib.hpp contrib/statslib.hpp)
admb_forward_header(model/r_file.hpp contrib/admb2r.hpp)
