# Each folder under src/ is one static library, with its unit tests beside it.

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections
  $<$<CXX_COMPILER_ID:GNU>:-flto-partition=one>)
if(HOTWICK_WERROR)
  add_compile_options(-Werror)
endif()
if(HOTWICK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# A build has the x86_64/ or the arm64/ part of each folder.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(HOTWICK_ARCHITECTURE x86_64)
  set(HOTWICK_OTHER_ARCHITECTURE arm64)
  # Only here does the linker turn such a call of our own code back into a direct one.
  set(HOTWICK_CALL_FLAGS -fno-plt)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(HOTWICK_ARCHITECTURE arm64)
  set(HOTWICK_OTHER_ARCHITECTURE x86_64)
  # `char` then means the same on both. The notes are about the ABI of GCC before 10.
  add_compile_options(-fsigned-char -Wno-psabi)
else()
  message(FATAL_ERROR "hotwick runs on x86-64 and arm64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(HOTWICK_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
endif()

# Code that is loaded into a target brings no C++ runtime with it. Some compilers fortify unasked,
# with functions that musl lacks.
set(HOTWICK_AGENT_FLAGS -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics ${HOTWICK_CALL_FLAGS}
  -fvisibility=hidden -fvisibility-inlines-hidden -U_FORTIFY_SOURCE)

# hotwick_optimise_for_size([EXCEPT name...]) is for a folder of the agent, after hotwick_folder.
# EXCEPT names the files, without .cc, that run for each sample, event or probed call. They stay
# optimised for speed, as does all in signal/ and in an architecture's folder.
function(hotwick_optimise_for_size)
  cmake_parse_arguments(arg "" "" "EXCEPT" ${ARGN})
  file(GLOB_RECURSE cold RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
  foreach(name ${arg_EXCEPT})
    if(NOT "${name}.cc" IN_LIST cold)
      message(FATAL_ERROR "EXCEPT names ${name}.cc, which is not in ${CMAKE_CURRENT_SOURCE_DIR}")
    endif()
    list(REMOVE_ITEM cold "${name}.cc")
  endforeach()
  list(FILTER cold EXCLUDE REGEX "_test\\.cc$|(^|/)(signal|x86_64|arm64)/")
  # A frame pointer shortens the unwind tables by more than it lengthens the code.
  set(flags -Os -fno-omit-frame-pointer)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags -flto)
  endif()
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS "${flags}")
  endif()
  list(JOIN cold "|" pattern)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  set_target_properties(${targets} PROPERTIES HOTWICK_COLD_OBJECTS "\\.dir/[./]*(${pattern})")
endfunction()

# Below `root`, makes "<folder>/name.h" lead to src/<folder>/name.h, and "arch/<folder>/name.h" to
# the file of that name in this architecture's part of the folder.
function(hotwick_link_headers root folder)
  get_filename_component(parent "${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${root}/${parent}" "${root}/arch/${parent}")
  set(source "${PROJECT_SOURCE_DIR}/src/${folder}")
  file(CREATE_LINK "${source}" "${root}/${folder}" SYMBOLIC)
  file(CREATE_LINK "${source}/${HOTWICK_ARCHITECTURE}" "${root}/arch/${folder}" SYMBOLIC)
endfunction()

# hotwick_test(name SOURCES file... LINKS library...) defines <name>_test, which ctest runs.
function(hotwick_test name)
  cmake_parse_arguments(test "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name}_test ${test_SOURCES})
  # Optimising test bodies only costs build time.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${test_LINKS} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 120)
endfunction()

# hotwick_folder([IN_AGENT] [USES folder...] [LINKS library...] [TEST_LINKS library...]
#                [EXCLUDE file...])
#
# Defines hotwick_<folder> from the sources below the current folder, and <folder>_test from its
# *_test.cc files. The library can include only its own headers and those that USES brings: the
# include path holds a link to each such folder, and never src/ itself.
function(hotwick_folder)
  cmake_parse_arguments(arg "IN_AGENT" "" "USES;LINKS;TEST_LINKS;EXCLUDE" ${ARGN})
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REPLACE "/" "_" name "${folder}")
  set(target hotwick_${name})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
  list(FILTER sources EXCLUDE REGEX "(^|/)${HOTWICK_OTHER_ARCHITECTURE}/")
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  if(arg_EXCLUDE)
    list(REMOVE_ITEM sources ${arg_EXCLUDE})
  endif()

  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  hotwick_link_headers("${include_root}" "${folder}")

  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND hotwick_)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC "${include_root}")
  target_link_libraries(${target} PUBLIC ${arg_USES} ${arg_LINKS})
  if(arg_IN_AGENT)
    target_compile_options(${target} PRIVATE ${HOTWICK_AGENT_FLAGS})
  endif()

  if(HOTWICK_TESTS AND tests)
    hotwick_test(${name} SOURCES ${tests} LINKS ${target} ${arg_TEST_LINKS})
    if(arg_IN_AGENT AND HOTWICK_SANITIZE)
      # This check needs the RTTI that agent code does not have.
      target_compile_options(${name}_test PRIVATE -fno-sanitize=vptr)
    endif()
  endif()
endfunction()
