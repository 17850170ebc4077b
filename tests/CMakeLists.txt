find_package(doctest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
# These need a device with doubles. PoCL is one, but Windows and macOS may have none.
set(has_pocl OFF)
if(ADMB_OPENCL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(has_pocl ON)
endif()
option(ADMB_TEST_OPENCL "Run the tests that need an OpenCL device" ${has_pocl})

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp)
# Linked last, so that it comes after the library's -O2.
add_library(unit_test_level INTERFACE)
target_compile_options(unit_test_level INTERFACE $<$<CONFIG:Release>:-O1>)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE admb admb_tpl doctest::doctest)
target_link_libraries(unit_tests PRIVATE unit_test_level)
# Boost before 1.81 would use std::unary_function, which libc++ no longer has.
target_compile_definitions(unit_tests PRIVATE BOOST_NO_CXX98_FUNCTION_BASE=)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit_tests)

# For scripts/sanitize: only the files that have a case with "thread" in its name.
set(threaded_sources)
foreach(file ${sources})
  file(STRINGS ${file} cases REGEX "TEST_CASE.*thread")
  if(cases OR file MATCHES "/support/[^/]*$")
    list(APPEND threaded_sources ${file})
  endif()
endforeach()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_executable(thread_tests ${threaded_sources})
  target_link_libraries(thread_tests PRIVATE admb doctest::doctest)
endif()

set(conformance ${CMAKE_CURRENT_SOURCE_DIR}/conformance)
set(run_cases ${Python3_EXECUTABLE} ${conformance}/run.py --admb $<TARGET_FILE:admb_tool>)
# Each case is built once, and then run with each set of flags.
set(every_way --flags= "--flags=-replay never")
set(core_ways "--flags=-replay always")
if(ADMB_TEST_OPENCL)
  list(APPEND every_way "--flags=-device opencl")
  foreach(way opencl opencl:0,1 "opencl -memory unified" "opencl -precision single")
    list(APPEND core_ways "--flags=-replay always -device ${way}")
  endforeach()
endif()
# A wrong program asks for 80 GB in one of these.
set(numerics_ways --memory=8000000)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${conformance} ${conformance}/*/*/case.json)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  add_test(NAME conformance_${folder} COMMAND ${run_cases} ${every_way} ${${folder}_ways} ${conformance}/${folder})
endforeach()
set_tests_properties(conformance_core PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")

if(ADMB_TEST_OPENCL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(failing_driver MODULE programs/failing_driver.cpp)
  target_include_directories(failing_driver SYSTEM PRIVATE ${OPENCL_HEADERS})
  target_link_libraries(failing_driver PRIVATE ${CMAKE_DL_LIBS})
  set(failing_driver $<TARGET_FILE:failing_driver>)
endif()
file(GLOB programs CONFIGURE_DEPENDS programs/test_*.py)
if(WIN32)
  list(FILTER programs EXCLUDE REGEX "test_(doubts|faults)")  # They set POSIX's limits on memory and on files.
endif()
foreach(file ${programs})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE "test_" "program_" test ${name})
  add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -B -m unittest ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/programs)
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "ADMB_BIN=$<TARGET_FILE_DIR:admb_tool>;ADMB_HAS_OPENCL=$<BOOL:${ADMB_TEST_OPENCL}>;ADMB_CMAKE=${CMAKE_COMMAND};ADMB_COMPILER=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};ADMB_FAILING_DRIVER=${failing_driver}")
endforeach()

if(ADMB_TEST_OPENCL)
  # Oclgrind reports on standard error and leaves the exit status alone.
  find_program(OCLGRIND oclgrind)
  if(OCLGRIND)
    add_test(NAME oclgrind COMMAND ${OCLGRIND} --data-races --check-api --build-options -O0 $<TARGET_FILE:unit_tests> --test-suite=oclgrind)
    set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid (read|write)|data race|divergence|OpenCL runtime error|FATAL")
  endif()
endif()

get_property(tests DIRECTORY PROPERTY TESTS)
# PoCL then compiles each kernel once, not for each size of launch. On a busy machine a build may take long.
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ADMB_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache POCL_WORK_GROUP_SPECIALIZATION=0
  ADMB_BUILD_SECONDS=900)
# It takes longest, and fills the cache of kernels that the others use.
set_tests_properties(unit PROPERTIES COST 1000)
