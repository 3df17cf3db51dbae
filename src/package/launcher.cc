// The installed bin/hotwick. It is static, so it starts on any Linux, and it becomes the CLI,
// lib/hotwick/hotwick.
//
// The CLI loads the system's libcurl and modules for users' names, which need a glibc as new as the
// system's. So it runs on the system's glibc unless that is absent or older than the one we bring.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

using Path = std::array<char, PATH_MAX + 64>;

// Gives the N of 2.N, or 0. A loader tells its version since 2.33.
int MinorVersionOfLoader(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  struct stat status = {};
  fstat(file, &status);
  const auto size = static_cast<size_t>(status.st_size);
  const void* const bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return 0;
  constexpr std::string_view kLead = "release version 2.";
  const auto* const lead =
      static_cast<const char*>(memmem(bytes, size, kLead.data(), kLead.size()));
  if (lead == nullptr) return 0;
  const char* const end = static_cast<const char*>(bytes) + size;
  int minor = 0;
  std::from_chars(lead + kLead.size(), end, minor);
  return minor;
}

int Fail(const char* action, const char* path) {
  std::fprintf(stderr, "hotwick: %s %s: %s\n", action, path, std::strerror(errno));
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  std::array<char, PATH_MAX> prefix{};
  if (readlink("/proc/self/exe", prefix.data(), prefix.size() - 1) < 0) {
    return Fail("/proc must be mounted: cannot read", "/proc/self/exe");
  }
  for (int step = 0; step < 2; ++step) {
    if (char* const slash = std::strrchr(prefix.data(), '/')) *slash = '\0';
  }
  Path cli;
  Path loader;
  std::snprintf(cli.data(), cli.size(), "%s/lib/hotwick/hotwick", prefix.data());
  std::snprintf(loader.data(), loader.size(), "%s/lib/hotwick/hotwick-loader", prefix.data());

  constexpr const char* kIncomplete = "the installation is incomplete: cannot run";
  if (access(cli.data(), X_OK) != 0) return Fail(kIncomplete, cli.data());
  if (MinorVersionOfLoader(HOTWICK_SYSTEM_LOADER) >= __GLIBC_MINOR__) {
    execv(cli.data(), argv);
    return Fail("cannot run", cli.data());
  }

  // The loader expands $ORIGIN itself, after it has split the list, so the prefix may hold a colon.
  const std::array<const char*, 4> lead{loader.data(), "--library-path", "$ORIGIN/glibc",
                                        cli.data()};
  auto* const words = static_cast<const char**>(std::calloc(lead.size() + argc + 1, sizeof(char*)));
  if (words == nullptr) return Fail("cannot run", cli.data());
  std::copy(argv + std::min(argc, 1), argv + argc, std::ranges::copy(lead, words).out);
  execv(loader.data(), const_cast<char* const*>(words));
  const int exit_code = Fail(kIncomplete, loader.data());
  std::free(words);
  return exit_code;
}
