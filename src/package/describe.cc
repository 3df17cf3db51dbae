// Writes the manual page and the completions into the given folder.

#include <fcntl.h>

#include "cli/command.h"
#include "host/os/file.h"
#include "package/writers.h"

int main(int argc, char** argv) {
  namespace cli = hotwick::cli;
  namespace os = hotwick::os;
  namespace package = hotwick::package;
  if (argc != 2) return cli::ReportUsage("usage: describe FOLDER");
  const package::Reference reference = package::DescribeCli();
  for (const auto& [name, write] : {std::pair{"hotwick.1", &package::ManPage},
                                    {"hotwick.bash", &package::BashCompletion},
                                    {"_hotwick", &package::ZshCompletion},
                                    {"hotwick.fish", &package::FishCompletion}}) {
    const std::string path = fmt::format("{}/{}", argv[1], name);
    const auto file = os::Open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    const auto written = file ? os::WriteAll(file->get(), write(reference), path) : file.error();
    if (!written) return cli::ReportFailure(written.error());
  }
  return cli::kExitDone;
}
