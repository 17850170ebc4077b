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
  $<$<CONFIG:Release>:-O2> -fno-math-errno -fno-trapping-math
  $<$<PLATFORM_ID:Linux>:-ftls-model=initial-exec -fno-semantic-interposition>)
target_link_libraries(admb_settings INTERFACE fmt::fmt Eigen3::Eigen Boost::headers FastFloat::fast_float)

admb_layer(base)
admb_layer(device USES base)
admb_layer(tape USES device)
admb_layer(graph USES tape)
admb_layer(arrays USES tape)
admb_layer(math USES arrays)
admb_layer(inference USES graph)
admb_layer(laplace USES inference)
admb_layer(model USES math laplace)
admb_layer(tpl)

# A density is long chains of dependent arithmetic, which run a third faster when GCC interleaves them.
set_source_files_properties(device/count_kernels.cpp device/kernel_parts.cpp device/continuous_kernels.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>)

# What a model must be linked with, beside the library. By name, so that a copy on another machine finds them too.
set(link_arguments -L$<TARGET_LINKER_FILE_DIR:fmt::fmt> -lfmt -pthread)
target_link_libraries(admb_device PUBLIC Threads::Threads)
if(ADMB_OPENCL)
  admb_embed_kernels(${CMAKE_CURRENT_BINARY_DIR}/opencl_sources.hpp)
  target_link_libraries(admb_device PUBLIC OpenCL::OpenCL ${CLBLAST_LIBRARY})
  foreach(library ${OpenCL_LIBRARY} ${CLBLAST_LIBRARY})
    get_filename_component(folder ${library} DIRECTORY)
    get_filename_component(name ${library} NAME_WE)
    string(REGEX REPLACE "^lib" "" name ${name})
    list(APPEND link_arguments -L${folder} -l${name})
  endforeach()
  set_source_files_properties(device/no_opencl.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  file(GLOB opencl_sources device/opencl_*.cpp)
  set_source_files_properties(${opencl_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
list(JOIN link_arguments "\", \"" link_arguments)
file(GENERATE OUTPUT build_settings.hpp CONTENT "#pragma once
#include <array>
namespace admb::build_settings {
constexpr const char* compiler = \"${CMAKE_CXX_COMPILER}\";
constexpr std::array link_arguments{\"${link_arguments}\"};
}
")

add_library(admb STATIC)
target_link_libraries(admb PUBLIC admb_base admb_device admb_tape admb_graph admb_arrays admb_math admb_inference admb_laplace
  admb_model)
target_include_directories(admb PUBLIC include)

add_library(admb_builder OBJECT tools/builder.cpp)
target_link_libraries(admb_builder PUBLIC admb_settings)
foreach(tool admb admb-check)
  string(REPLACE "-" "_" source ${tool})
  add_executable(${source}_tool tools/${source}.cpp)
  set_target_properties(${source}_tool PROPERTIES OUTPUT_NAME ${tool})
  target_link_libraries(${source}_tool PRIVATE admb_builder admb_tpl admb)
  install(TARGETS ${source}_tool)
endforeach()
add_executable(admb_bench_tool tools/admb_bench.cpp tools/bench/workloads.cpp tools/bench/row_workloads.cpp
  tools/bench/report.cpp)
set_target_properties(admb_bench_tool PROPERTIES OUTPUT_NAME admb-bench)
target_link_libraries(admb_bench_tool PRIVATE admb nlohmann_json::nlohmann_json)
install(TARGETS admb_bench_tool)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/gpu-check TYPE BIN)
install(TARGETS admb ARCHIVE DESTINATION lib)

# Models see the fronts in include/, what those include, and what compiles a user's kernel. All else is internal.
file(GLOB fronts CONFIGURE_DEPENDS include/*)
admb_publish_headers(${fronts} ${CMAKE_CURRENT_SOURCE_DIR}/device/host_kernel.hpp ${CMAKE_CURRENT_SOURCE_DIR}/device/kernel_library.inc)
