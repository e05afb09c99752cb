// A real build's part of a review: the real scenarios, aimed at the changed lines.
#pragma once

#include "cli/review/review.hpp"
#include "real/scenario/setup.hpp"

namespace walsim::cli {

inline constexpr Option kBaseline{
    "--baseline", "PROGRAM", "The pg_config of a build without the patch, to try a failure on"};

class BuildReviewer {
 public:
  // Finds the builds and the diff's lines. Throws InputError.
  BuildReviewer(const real::Diff& diff, const std::vector<Assignment>& settings,
                const Arguments& arguments);

  // It stops at the first failure that is the patch's. What is done once for a build takes no part
  // of the time.
  void run(Review& review, double seconds);

 private:
  struct Candidate {
    Scenario scenario;
    std::uint64_t seed = 0;  // the last that was used
    std::uint64_t runs = 0;
    std::vector<std::uint64_t> runs_by_line{};
    bool has_passed = false;
    std::string trouble{};  // why its last campaign was no pass
  };

  // False if the review is over.
  bool spend(Review& review, Candidate& candidate, double seconds);
  [[nodiscard]] Report try_on_baseline(const Report& failed) const;
  [[nodiscard]] std::vector<double> shares() const;
  void judge(Review& review) const;
  void judge_lines(Review& review) const;

  const Arguments& arguments_;
  bool has_diff_;
  std::shared_ptr<const real::ServerPlatform> platform_;
  std::shared_ptr<const real::ServerPlatform> baseline_;
  std::vector<Candidate> candidates_;
  double seconds_ = 0;
  double spent_ = 0;
};

}  // namespace walsim::cli
