#include "real/platform/platform.hpp"

#include <fmt/core.h>

#include <mutex>

#include "real/host/postmaster.hpp"
#include "real/platform/cache.hpp"
#include "real/platform/cluster.hpp"
#include "real/platform/learning.hpp"
#include "real/platform/placement.hpp"
#include "real/run/cluster_run.hpp"

namespace walsim::real {
namespace {

using sim::native::FolderImage;
using sim::native::SharedSites;

// Of what is cached. It goes up when the same build would give something else.
constexpr int kCacheVersion = 2;

FolderImage as_text(const SharedSites& sites) {
  FolderImage files;
  for (const auto& [kind, places] : sites.by_kind) {
    for (const sim::native::Site site : places)
      files[kind] += fmt::format("{} ", static_cast<std::uint64_t>(site));
  }
  return files;
}

SharedSites from_text(const FolderImage& files) {
  SharedSites sites;
  for (const auto& [kind, text] : files) {
    for (const std::string_view number : sim::split(sim::trim(text), " ")) {
      sites.by_kind[kind].insert(sim::native::Site{std::stoull(std::string(number))});
    }
  }
  return sites;
}

class Postgres final : public ServerPlatform {
 public:
  Postgres(Installation installation, std::function<void(const std::string&)> announce,
           const Diff& diff)
      : server_(std::move(installation)),
        announce_(std::move(announce)),
        inputs_(sim::mix(cluster_inputs(server_), kCacheVersion)) {
    build = {server_.installation.version, fmt::format("{:016x}", server_.code.hash())};
    major = server_.installation.major;
    counted.assign(kCountNames.begin(), kCountNames.end());
    if (!diff.files.empty()) focus = place_diff(diff, server_);
    for (const ChangedLine& line : focus.lines) {
      counted.push_back(fmt::format("{}:{}", line.file, line.number));
      auto& sites = lines_.emplace_back();
      for (const std::string& place : line.places) {
        if (const auto site = server_.code.site_named(place)) sites.insert(*site);
      }
    }
  }

  [[nodiscard]] std::unique_ptr<sim::Subject> make(
      const sim::Experiment& experiment) const override {
    Setup setup(experiment);
    const FolderImage& image = cluster(setup.geometry);
    auto run = std::make_unique<ClusterRun>(server_, image, std::move(setup));
    run->count_lines(lines_);
    return run;
  }

  void prepare(const sim::Experiment& experiment) const override {
    cluster(Setup(experiment).geometry);
    sites();
  }

  [[nodiscard]] std::vector<std::string> draw_changed_places(std::size_t count,
                                                             std::uint64_t seed) const override {
    sim::Random random(seed);
    std::vector<std::string> places;
    for (std::size_t i = 0; i < count && !focus.lines.empty(); ++i) {
      const ChangedLine& line = focus.lines[random.below(focus.lines.size())];
      const std::string& place = line.places[random.below(line.places.size())];
      const std::vector<sim::native::Site> near =
          sites().within(place.substr(0, place.find('+')), server_.code);
      places.push_back(near.empty() || random.below(3) > 0
                           ? place
                           : server_.code.name_of(near[random.below(near.size())]));
    }
    return places;
  }

  [[nodiscard]] std::vector<std::string> draw_breakpoints(std::size_t count,
                                                          std::uint64_t seed) const override {
    sim::Random random(seed);
    return sites().draw(count, server_.code, random);
  }

 private:
  const FolderImage& cluster(const model::Geometry& geometry) const {
    const std::lock_guard lock(mutex_);
    FolderImage& image = clusters_[geometry.wal_segment_size];
    if (!image.empty()) return image;
    return image = cached(
               fmt::format("{:016x}-cluster", sim::mix(inputs_, geometry.wal_segment_size)), [&] {
                 announce_("making a cluster for this build, once");
                 return make_cluster(server_, geometry);
               });
  }

  const SharedSites& sites() const {
    const std::lock_guard lock(mutex_);
    if (sites_) return *sites_;
    return sites_.emplace(
        from_text(cached(fmt::format("{:016x}-sites", sim::mix(inputs_, learning_inputs())), [&] {
          const FolderImage& image = cluster(Setup(sim::Experiment(kRealModel)).geometry);
          announce_("learning where this build touches shared memory, once");
          return as_text(learn_sites(server_, image));
        })));
  }

  Server server_;
  LineSites lines_;
  std::function<void(const std::string&)> announce_;
  sim::Hash inputs_;
  mutable std::recursive_mutex mutex_;
  mutable std::map<model::Size, FolderImage> clusters_;
  mutable std::optional<SharedSites> sites_;
};

}  // namespace

std::shared_ptr<const sim::Platform> open_platform(Installation installation,
                                                   std::function<void(const std::string&)> announce,
                                                   const Diff& diff) {
  forget_libpq_variables();
  const sim::native::Sandbox can_be_made;
  return std::make_shared<Postgres>(std::move(installation), std::move(announce), diff);
}

}  // namespace walsim::real
