#include "model/wal/view.hpp"

#include <algorithm>

namespace walsim::model {
namespace {

struct ServerList {
  std::vector<ServerView*> servers;
};

}  // namespace

ServerView::ServerView(sim::System& owner, const Config& settings, std::string name_prefix)
    : system(owner), config(settings), prefix(std::move(name_prefix)) {
  system.find_or_make<ServerList>().servers.push_back(this);
}

bool ServerView::has(BackendType type) const {
  return std::ranges::count(processes, type, &ProcessView::type) > 0;
}

std::span<ServerView* const> servers_of(const sim::System& system) {
  const auto* list = system.find<ServerList>();
  if (list == nullptr) return {};
  return list->servers;
}

}  // namespace walsim::model
