#include "real/server/node.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace walsim::real {
namespace {

constexpr model::Size kFirstPort = 5432;
constexpr model::Size kFirstLinkPort = 7000;
constexpr std::size_t kDigitsInPart = 8;

}  // namespace

std::optional<model::WalFileName> segment_named(std::string_view path) {
  std::array<std::uint32_t, 3> parts{};
  if (!path.starts_with(kWalFolder) ||
      path.size() != kWalFolder.size() + parts.size() * kDigitsInPart) {
    return std::nullopt;
  }
  const char* next = path.begin() + kWalFolder.size();
  for (std::uint32_t& part : parts) {
    if (std::from_chars(next, next + kDigitsInPart, part, 16).ptr != next + kDigitsInPart)
      return std::nullopt;
    next += kDigitsInPart;
  }
  return model::WalFileName{{parts[0]}, parts[1], parts[2]};
}

Node::Node(model::Size its_number, const sim::native::Sandbox& sandbox)
    : number(its_number),
      name(number == 0 ? "the primary" : fmt::format("standby{}", number)),
      folder(number == 0 ? kDataFolder : name),
      is_standby(number != 0),
      sandbox_(sandbox) {}

model::Size Node::port() const { return kFirstPort + number; }
model::Size Node::link_port() const { return kFirstLinkPort + number; }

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
    if (const auto segment =
            segment_named(std::string(kWalFolder) + entry.path().filename().string()))
      names.push_back(*segment);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace walsim::real
