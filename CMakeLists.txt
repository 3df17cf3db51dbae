cmake_minimum_required(VERSION 3.22)
project(hotwick VERSION 0.1.0 LANGUAGES C CXX)

option(HOTWICK_WERROR "Treat compiler warnings as errors" OFF)
option(HOTWICK_SANITIZE "Build the unit tests alone, under ASan and UBSan" OFF)
option(HOTWICK_FUZZ "Build the fuzzers alone; needs clang" OFF)
option(HOTWICK_BUNDLE "Install the CLI with its libraries; needs the static glibc" ON)
option(HOTWICK_TESTS "Build the unit tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Folders.cmake)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# The fuzzers' seeds are x86-64 code.
if((HOTWICK_TESTS OR HOTWICK_FUZZ) AND HOTWICK_ARCHITECTURE STREQUAL x86_64)
  add_subdirectory(tests/fuzz)
endif()
if(HOTWICK_FUZZ)
  return()
endif()

foreach(folder
    base wire unwind rewrite/bytecode rewrite/il
    agent/signal agent/probe agent/core agent/hotspot agent/coreclr agent
    host/os host/attach host/symbols host/recording host/heap host/probe host/recorder
    host/analysis host/import host/export host/store host/push host/daemon cli package)
  add_subdirectory(src/${folder})
endforeach()
if(NOT HOTWICK_SANITIZE)
  include(cmake/Install.cmake)
endif()
if(HOTWICK_TESTS)
  add_subdirectory(tests/contract)
endif()

if(HOTWICK_TESTS AND NOT HOTWICK_SANITIZE)
  add_library(unruly MODULE tests/workloads/native/unruly.cc)
  set_target_properties(unruly PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_executable(weave_classes tests/tools/weave_classes.cc)
  target_link_libraries(weave_classes PRIVATE hotwick_rewrite_bytecode)
  set_target_properties(weave_classes PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()
