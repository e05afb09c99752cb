#include "real/server/node.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace walsim::real {
namespace {

constexpr model::Size kFirstPort = 5432;
constexpr model::Size kFirstLinkPort = 7000;

}  // namespace

std::optional<model::WalFileName> segment_named(std::string_view path) {
  if (!path.starts_with(kWalFolder)) return std::nullopt;
  return model::parse_file_name(path.substr(kWalFolder.size()));
}

Node::Node(model::Size its_number, const sim::native::Sandbox& sandbox)
    : number(its_number),
      name(number == 0 ? "the primary" : fmt::format("standby{}", number)),
      folder(number == 0 ? kDataFolder : name),
      is_standby(number != 0),
      sandbox_(sandbox) {}

model::Size Node::port() const { return kFirstPort + number; }
model::Size Node::link_port() const { return kFirstLinkPort + number; }

std::string Node::state_text() const {
  constexpr std::array<std::string_view, 5> kStates = {"down", "starting", "starting", "up",
                                                       "stopping"};
  const bool is_promoted = number > 0 && !is_standby;
  return fmt::format("{}{}{}", kStates.at(static_cast<std::size_t>(state)),
                     is_promoted ? ", promoted" : "",
                     troubles.interruptions > 0 && state != State::down && state != State::stopping
                         ? ", after a restart"
                         : "");
}

void Node::interrupt(State next) {
  state = next;
  is_open = false;
  ++troubles.interruptions;
}

std::optional<std::string> Node::read(const std::string& path, sim::native::Range part) const {
  const int opened = openat(sandbox_.home(), (folder + "/" + path).c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0 && errno == ENOENT) return std::nullopt;
  const sim::FileDescriptor file(opened, "read " + path);
  const auto size = static_cast<std::size_t>(lseek(opened, 0, SEEK_END));
  std::string bytes(std::min(part.size, size - std::min(size, part.start)), '\0');
  if (pread(opened, bytes.data(), bytes.size(), static_cast<off_t>(part.start)) < 0)
    sim::system_failure("read " + path);
  return bytes;
}

std::optional<std::string> Node::read(const model::WalFileName& segment,
                                      sim::native::Range part) const {
  return read(std::string(kWalFolder) + to_string(segment), part);
}

std::vector<model::WalFileName> Node::segments() const {
  std::vector<model::WalFileName> names;
  for (const auto& entry : std::filesystem::directory_iterator(
           fmt::format("{}/{}/{}", sandbox_.path_to_home(), folder, kWalFolder))) {
    if (const auto segment = model::parse_file_name(entry.path().filename().string()))
      names.push_back(*segment);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace walsim::real
