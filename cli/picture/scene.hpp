// The servers of a trace, followed step by step.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/picture/picture.hpp"
#include "cli/picture/values.hpp"

namespace walsim::cli {

// It keeps no reference to the trace, whose steps must be applied in order. Damaged values are
// drawn as far as they go, and are no error.
class Scene {
 public:
  // As it is before the first step.
  explicit Scene(const sim::Trace& trace);

  void apply(const sim::TraceStep& step);

  // None for a model without a ring and files, or a trace without structured values.
  [[nodiscard]] std::vector<ServerPicture> pictures() const;

  // Those of all servers, with the server's prefix in their labels.
  [[nodiscard]] std::vector<PositionPicture> positions() const;

 private:
  struct Server {
    std::string prefix;
    model::Size ring_size = 0;
    std::vector<std::string> processes{};  // by ProcNumber
    std::vector<std::string> wait_lists{};
    std::vector<std::string> locks{};
    std::string state{};
  };

  [[nodiscard]] Server find_parts(const std::string& prefix, const sim::Trace& trace) const;
  [[nodiscard]] std::vector<ServerPicture> positions_only() const;
  void note_crash(Server& server, const std::vector<FilePicture>& before);
  [[nodiscard]] bool has(const std::string& cell) const { return values_.cells().contains(cell); }
  [[nodiscard]] const sim::Structure& cell(const Server& server, std::string_view name) const;
  [[nodiscard]] std::vector<PositionPicture> positions(const Server& server) const;
  [[nodiscard]] std::vector<SlotPicture> ring(const Server& server) const;
  [[nodiscard]] std::vector<FilePicture> files(const Server& server) const;
  [[nodiscard]] std::vector<DescriptorPicture> descriptors(const Server& server) const;
  [[nodiscard]] std::vector<WaitPicture> waits(const Server& server) const;

  Values values_;
  model::Geometry geometry_;
  std::vector<Server> servers_;
  bool is_real_;
  std::size_t steps_ = 0;
  std::set<std::string> stuck_;  // processes, in the end
  std::set<std::string> used_;   // cells, anywhere in the trace

  // By cell and page, the text that a crash left there.
  std::map<std::pair<std::string, model::Size>, std::string> torn_;
};

// Whether a trace may have servers that it lacks the values to draw. Running it again gives them.
bool lacks_picture(const sim::Trace& trace);

}  // namespace walsim::cli
