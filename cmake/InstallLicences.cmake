# Run by `cmake --install`: copies the licences of all that is compiled in or bundled, from the
# packages that it was built with, and lists them with their sources in licenses/README.
cmake_policy(VERSION 3.22)

# Each is the name of the licence's file, and a Debian package that has it.
set(parts
  bzip2=libbz2-1.0 capstone=libcapstone-dev cli11=libcli11-dev elfutils=libdw-dev fmt=libfmt-dev
  gcc=libstdc++6 glibc=libc6 libiberty=libiberty-dev nlohmann-json=nlohmann-json3-dev
  protozero=libprotozero-dev sqlite=libsqlite3-dev tomlplusplus=libtomlplusplus-dev
  xxhash=libxxhash-dev xz=liblzma5 zlib=zlib1g-dev zstd=libzstd-dev)

set(destination "${CMAKE_INSTALL_PREFIX}/share/doc/hotwick/licenses")

function(source_of package result)
  if(SYSROOT)
    execute_process(COMMAND gzip -dc "${SYSROOT}/usr/share/doc/${package}/changelog.Debian.gz"
      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE "^([^ ]+) \\(([^)]+)\\).*" "\\1=\\2" text "${text}")
  else()
    execute_process(COMMAND dpkg-query -Wf "\${source:Package}=\${source:Version}\n" "${package}"
      OUTPUT_VARIABLE text)
    string(REGEX MATCH "^[^\n]*" text "${text}")
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

set(rows "")
set(common "")
foreach(part IN LISTS parts)
  string(REGEX MATCH "(.*)=(.*)" _ "${part}")
  set(name "${CMAKE_MATCH_1}")
  set(package "${CMAKE_MATCH_2}")
  get_filename_component(path "${SYSROOT}/usr/share/doc/${package}/copyright" REALPATH)
  if(NOT EXISTS "${path}")
    message(WARNING "No licence of ${name} was found, so do not pass this installation on.")
    string(APPEND rows "${name}: MISSING\n")
    continue()
  endif()
  file(INSTALL DESTINATION "${destination}" TYPE FILE RENAME "${name}" FILES "${path}")
  source_of("${package}" source)
  string(APPEND rows "${name}: apt-get source ${source}\n")
  file(READ "${path}" text)
  string(REGEX MATCHALL "common-licenses/[-A-Za-z0-9.]*[A-Za-z0-9]" named "${text}")
  list(TRANSFORM named REPLACE ".*/" "")
  list(APPEND common ${named})
endforeach()

list(REMOVE_DUPLICATES common)
foreach(name IN LISTS common)
  get_filename_component(path "/usr/share/common-licenses/${name}" REALPATH)
  if(EXISTS "${path}")
    file(INSTALL DESTINATION "${destination}/common-licenses" TYPE FILE RENAME "${name}"
      FILES "${path}")
  endif()
endforeach()

# The page's packages. The bundler is only a tool.
file(GLOB manifests "${BUILD}/web/node_modules/*/package.json")
list(FILTER manifests EXCLUDE REGEX "/esbuild/package.json$")
foreach(manifest IN LISTS manifests)
  file(READ "${manifest}" text)
  string(JSON name GET "${text}" name)
  string(JSON version GET "${text}" version)
  file(INSTALL DESTINATION "${destination}" TYPE FILE RENAME "${name}"
    FILES "${BUILD}/web/node_modules/${name}/LICENSE")
  string(APPEND rows "${name}: npm pack ${name}@${version}\n")
endforeach()

list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${destination}/README")
file(WRITE "$ENV{DESTDIR}${destination}/README" "\
hotwick is built with the works below. Each has its licence in the file of its name; the texts
that those refer to are in common-licenses/. Beside each is the command that fetches its source.

glibc and elfutils are under the LGPL. They are unchanged shared libraries, which you may replace.
The one static program, the launcher, has its source here if it was installed.

${rows}")
