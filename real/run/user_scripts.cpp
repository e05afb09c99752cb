#include "real/run/user_scripts.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/un.h>

namespace walsim::real {
namespace {

constexpr std::size_t kOutputKept = 2000;

const std::vector<std::string> kPsqlOptions = {"--no-psqlrc", "--quiet", "--output=/dev/null",
                                               "--set=ON_ERROR_STOP=1"};

}  // namespace

void UserScripts::start(const std::string& setting, const std::string& text,
                        std::string_view program, std::vector<std::string> arguments) {
  if (text.empty()) return;
  sim::native::unpack({{setting, text + "\n"}}, run_.kernel().sandbox());
  arguments.push_back("--file=" + setting);
  run_.launch(setting, run_.server.program(program, std::move(arguments)));
  running_[setting];
}

void UserScripts::start_setup() { start("setup_sql", run_.setup.setup_sql, "psql", kPsqlOptions); }

void UserScripts::start_workload() {
  start("sql", run_.setup.sql, "psql", kPsqlOptions);
  start("pgbench", run_.setup.pgbench, "pgbench",
        {"--no-vacuum", fmt::format("--client={}", run_.setup.pgbench_clients),
         fmt::format("--transactions={}", run_.setup.pgbench_transactions)});
}

bool UserScripts::calling(Process& process) {
  if (process.call == SYS_connect &&
      process.tracee.text(process.arguments[1] + offsetof(sockaddr_un, sun_path))
          .starts_with(sim::native::kHome)) {
    const std::string name = process.name + std::string(kScriptRoleSuffix);
    run_.nodes[0].expected.push_back({name, name});
  }
  return process.call == SYS_sendto && running_.contains(process.name);
}

void UserScripts::printed(const Process& process, std::string_view text) {
  const auto script = running_.find(process.name);
  if (script == running_.end()) return;
  std::string& output = script->second.output;
  output += text;
  output.erase(0, output.size() - std::min(output.size(), kOutputKept));
}

void UserScripts::logged(const Process& process, const LogLine& line) {
  for (auto& [setting, script] : running_) {
    if (run_.role_of(process) == setting + std::string(kScriptRoleSuffix) && line.is_error())
      script.error = line;
  }
}

void UserScripts::ended(Process& process) {
  const auto found = running_.extract(process.name);
  if (found.empty() || process.status == 0 || run_.nodes[0].troubles != Troubles{}) return;
  const auto& [output, error] = found.mapped();
  // These classes are for bad syntax and unknown names, and for a refused connection.
  const bool is_own_fault = !error || run_.steps() == 0 || error->state.starts_with("42") ||
                            error->state.starts_with("53300");
  if (is_own_fault)
    throw sim::InputError(fmt::format("{} fails:\n{}", process.name, sim::trim(output)));
  run_.violate_and_end("no-panic", run_.id_of(process),
                       fmt::format("the script {} fails: {}", process.name, error->text));
}

}  // namespace walsim::real
