// One run of a build of PostgreSQL under the scheduler: its nodes, its processes' names, their log
// and their crashes.
#pragma once

#include <deque>
#include <set>

#include "real/host/installation.hpp"
#include "real/scenario/counts.hpp"
#include "real/scenario/setup.hpp"
#include "real/server/node.hpp"
#include "real/server/roles.hpp"
#include "sim/native/folder_image.hpp"
#include "sim/native/machine.hpp"

namespace walsim::real {

using sim::Duration;
using sim::ProcessId;
using sim::native::Address;

// So long without progress, in virtual time, counts as for ever.
inline constexpr std::chrono::seconds kPatience{300};

// A build and its program. Runs on any thread may share one.
struct Server {
  explicit Server(Installation its_installation)
      : installation(std::move(its_installation)), code(installation.program("postgres")) {}

  // One of its programs, with an environment that is the same everywhere.
  [[nodiscard]] sim::native::Program program(std::string_view name,
                                             std::vector<std::string> arguments) const;

  Installation installation;
  sim::native::Executable code;
};

// For each line that a diff has changed, where its code is.
using LineSites = std::vector<std::set<sim::native::Site>>;

struct LogLine {
  [[nodiscard]] bool is_error() const;

  std::string state;  // SQLSTATE
  std::string text;   // such as "ERROR:  division by zero"
};

// A class that derives from this adds the clients and the judges. Where it overrides one of the
// Listener's functions that this one has too, it must call this one's.
class ServerRun : public sim::native::Machine {
 public:
  // The first two must outlive it.
  ServerRun(const Server& its_server, const sim::native::FolderImage& cluster, Setup its_setup);

  [[nodiscard]] sim::Tally tally() const override;

  void count(Count what) { ++counts_.at(index(what)); }

  // Before it starts. Each line adds a count to the tally, which is 1 if any of its sites has run.
  // `lines` must outlive the run.
  void count_lines(const LineSites& lines);

  // False, and nothing happens, unless the property is being checked.
  bool violate(std::string_view property, ProcessId who, std::string message);

  // The same, for what no run can go on after.
  void violate_and_end(std::string_view property, ProcessId who, std::string message);

  // Counts a known bug. False if the user wants it reported.
  bool passes_over(Count bug);

  // The mechanism of a known bug has been seen. A later violation of one of these is put down to
  // it, or of any property if none is given. With a victim, only that process's are.
  void suspect(Count bug, std::vector<std::string_view> properties = {},
               std::optional<ProcessId> victim = {});

  // The known bug, if any, behind a process's crash or error.
  [[nodiscard]] virtual std::optional<Count> known_cause(const Process& /*process*/) const {
    return {};
  }

  // For what no chosen property forbids, and no run can go on after.
  void end_early();

  void start_node(Node& node);

  // The process may die of this with no fault of its own.
  void injure(Process& process);

  // For a client. The queue of connections that the postmaster has yet to accept is short.
  void await_room_to_connect(const Node& node);

  // For a client. It takes no step if the condition holds already.
  void wait_until(std::string_view operation, sim::FunctionRef<bool()> condition);

  // Also for a command that the server has started.
  [[nodiscard]] Node* node_of(const Process& process) const;
  [[nodiscard]] bool is_server(const Process& process) const;
  [[nodiscard]] const std::string& role_of(const Process& process) const;

  // Any child of a postmaster but the sessions through which walsim looks on.
  [[nodiscard]] bool is_under_test(const Process& process) const;

  [[nodiscard]] bool has_logged(const Process& process, std::string_view words) const;  // lately

  // Has reached() called when the process enters this function, if the build exports it.
  void probe(Process& process, std::string_view function, sim::native::Breakpoints::Times times);
  [[nodiscard]] bool is_start_of(std::string_view function, const Process& process,
                                 Address place) const;
  [[nodiscard]] bool is_inside(const Process& process, std::string_view function);

  const Server& server;
  const Setup setup;
  std::deque<Node> nodes;
  Node* primary;  // or the standby that is to take its place

 protected:
  // False if the run has failed meanwhile. Throws InputError if a server does not come up.
  bool start_servers();

  // The same for anything that must be done before the first step.
  bool prepare(std::string_view what, sim::FunctionRef<bool()> done);

  virtual void joined(Process& /*process*/) {}  // a server, with its name and role
  virtual void logged(Process& /*process*/, const LogLine& /*line*/) {}

  void born(Process& child) override;
  void passed(Process& process, Address place) override;
  void calling(Process& process) override;
  void called(Process& process) override;
  void printed(Process& process, std::string_view text) override;
  void crashing(Process& process) override { crash_site_ = whereabouts(process); }
  void ended(Process& process) override;

 private:
  struct Suspect {
    Count bug;
    std::vector<std::string_view> properties;
    std::optional<ProcessId> victim;
  };

  std::optional<std::string> name_for(Process& child) override;
  [[nodiscard]] bool matters(const sim::native::Frame& frame) const override;
  void watch_lines(Process& process);
  void follow_log(Node& node, const LogLine& line);
  [[nodiscard]] bool is_end_expected(const Process& process, const Node& node) const;

  const sim::native::FolderImage& cluster_;
  std::map<const Process*, Node*> postmasters_;
  std::map<const Process*, std::string> roles_;
  std::map<const Process*, std::string> last_words_;
  std::set<const Process*> injured_;
  std::vector<Suspect> suspects_;
  std::span<const LineSites::value_type> lines_;
  std::string crash_site_;
  bool have_started_ = false;
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(kCountNames.size());
};

// What a violation's message ends with if it is this bug.
std::string as_known(Count bug);

std::string seconds_text(Duration time);

}  // namespace walsim::real
