# A project of your own that builds a template and a C++ program with admb-cl, installed or fetched:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE/IT/IS/INSTALLED
#   cmake -S . -B build -DADMB_REPOSITORY=ITS_GIT_URL
cmake_minimum_required(VERSION 3.21)
project(mine LANGUAGES CXX)

if(ADMB_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(admb GIT_REPOSITORY ${ADMB_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(admb)
else()
  find_package(admb REQUIRED)
endif()

admb_add_model(floods ../user_kernel/floods.tpl)

add_executable(rosenbrock ../autodif/rosenbrock.cpp)
target_link_libraries(rosenbrock PRIVATE admb::admb)
