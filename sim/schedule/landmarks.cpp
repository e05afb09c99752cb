#include "sim/schedule/landmarks.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kMostLandmarks = 1U << 19U;  // of each kind
constexpr std::uint32_t kRunsPerFreshStart = 16;
constexpr int kCandidates = 16;

}  // namespace

void Landmarks::pass(Kind kind, Hash what, Approach how, Random& random) {
  auto& [landmarks, places] = lists_.at(static_cast<std::size_t>(kind));
  if (const auto known = places.find(what); known != places.end()) {
    // Every way there is as likely to be kept, since what came before may matter too.
    Landmark& landmark = landmarks[known->second];
    if (random.below(++landmark.visits) == 0) landmark.approach = how;
  } else if (landmarks.size() < kMostLandmarks) {
    places.emplace(what, landmarks.size());
    landmarks.push_back({how});
  }
}

Approach Landmarks::pick(Random& random) {
  constexpr std::array kOdds = {Kind::step, Kind::two_places, Kind::two_accesses,
                                Kind::two_accesses};
  const Kind kind = kOdds.at(random.below(kOdds.size()));
  std::vector<Landmark>& landmarks = lists_.at(static_cast<std::size_t>(kind)).landmarks;
  if (landmarks.empty() || random.below(kRunsPerFreshStart) == 0) return {};
  Landmark* rarest = nullptr;
  for (int i = 0; i < kCandidates; ++i) {
    Landmark& candidate = landmarks[random.below(landmarks.size())];
    if (rarest == nullptr || candidate.visits < rarest->visits) rarest = &candidate;
  }
  ++rarest->visits;
  return rarest->approach;
}

}  // namespace walsim::sim
