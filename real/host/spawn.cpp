#include "real/host/spawn.hpp"

#include <fcntl.h>

#include <cstdio>

namespace walsim::real {
namespace {

constexpr int kCannotRun = 127;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// All move out of the way first, since one may have the number that another is to get.
bool renumber(std::vector<int>& descriptors) {
  const int count = static_cast<int>(descriptors.size());
  for (int& each : descriptors) each = fcntl(each, F_DUPFD_CLOEXEC, count);
  int number = 0;
  for (const int each : descriptors) {
    if (dup2(each, number++) < 0) return false;
  }
  return true;
}

}  // namespace

pid_t spawn(Spawn program) {
  const std::vector<char*> argv = pointers_to(program.words);
  const std::vector<char*> envp =
      program.environment ? pointers_to(*program.environment) : std::vector<char*>{};
  const pid_t process = fork();
  if (process < 0) sim::system_failure("start " + program.words.front());
  if (process > 0) return process;
  if (renumber(program.descriptors) && chdir(program.folder.c_str()) == 0 && program.prepare()) {
    execve(argv.front(), argv.data(), program.environment ? envp.data() : environ);
  }
  perror(argv.front());
  _exit(kCannotRun);
}

}  // namespace walsim::real
