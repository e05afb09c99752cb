#include "tests/cli/program.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "real/host/spawn.hpp"

namespace walsim::test {
namespace {

namespace fs = std::filesystem;

std::string single_spaced(const std::string& text) {
  std::istringstream words(text);
  std::string result;
  for (std::string word; words >> word;) (result += result.empty() ? "" : " ") += word;
  return result;
}

}  // namespace

std::vector<sim::JsonNode> Result::json() const {
  std::vector<sim::JsonNode> values;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    values.push_back(sim::JsonNode::parse(line, "the output"));
  }
  return values;
}

ProgramTest::ProgramTest() : root_(fs::temp_directory_path() / "walsim-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
  fs::create_directory(path(""));
}

ProgramTest::~ProgramTest() { fs::remove_all(root_); }

pid_t ProgramTest::start(Words command, const std::string& terminal) const {
  const std::string err = terminal.empty() ? root_ + "/err" : terminal;
  constexpr int kWriting = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
  const auto opened = [](const std::string& file, int flags) {
    return real::FileDescriptor(open(file.c_str(), flags | O_CLOEXEC, S_IRWXU), "open " + file);
  };
  return real::spawn({std::move(command),
                      {opened("/dev/null", O_RDONLY).number(),
                       opened(root_ + "/out", kWriting).number(), opened(err, kWriting).number()},
                      path("")});
}

Result ProgramTest::finish(pid_t process) const {
  int status = 0;
  rusage usage{};
  wait4(process, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), contents(root_ + "/out"),
          contents(root_ + "/err"), static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

Result ProgramTest::walsim(const Words& arguments) const {
  Words command = {program_path()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return finish(start(command));
}

Words ProgramTest::outcomes(const Words& arguments, const Words& settings) const {
  Words command = with_set_options(arguments, settings);
  command.emplace_back("--json");
  Words found;
  for (const sim::JsonNode& run : walsim(command).json()) {
    found.push_back(run[run.has("property") ? "property" : "verdict"].text());
  }
  return found;
}

void ProgramTest::expect_refusal(const Words& arguments, const std::string& cause) const {
  const Result result = walsim(arguments);
  EXPECT_EQ(result.code, 2) << cause;
  EXPECT_EQ(result.out, "") << cause;
  EXPECT_TRUE(says(result.err, {cause}));
}

std::string ProgramTest::path(const std::string& name) const { return root_ + "/work/" + name; }

void ProgramTest::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
}

std::string ProgramTest::read(const std::string& name) const { return contents(path(name)); }

Words ProgramTest::files() const {
  Words names;
  for (const auto& entry : fs::directory_iterator(path("")))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string program_path() { return WALSIM_PROGRAM; }

Words with_set_options(Words arguments, const Words& settings) {
  for (const std::string& each : settings) arguments.insert(arguments.end(), {"--set", each});
  return arguments;
}

testing::AssertionResult says(const std::string& text, const Words& parts) {
  const std::string flat = single_spaced(text);
  std::size_t position = 0;
  for (const std::string& part : parts) {
    position = flat.find(single_spaced(part), position);
    if (position == std::string::npos) {
      return testing::AssertionFailure() << "\"" << part << "\" is missing or out of order in\n"
                                         << text;
    }
  }
  return testing::AssertionSuccess();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace walsim::test
