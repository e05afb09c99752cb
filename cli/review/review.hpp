// All that `review` has learnt about one patch.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cli/run/report.hpp"
#include "real/scenario/focus.hpp"

namespace walsim::cli {

struct ChangedFunction {
  std::string name;
  std::string file;
  bool is_modelled = false;
  std::vector<std::string> scenarios{};  // that reach it
};

// One search or campaign with the patch, and the same without it if there was one.
struct RunPair {
  [[nodiscard]] bool is_real() const { return patched.scenario.experiment.is_real(); }
  [[nodiscard]] bool fails_anyway() const {
    return patched.failure() != nullptr && unpatched && unpatched->failure() != nullptr;
  }

  // A search can tell whether the failure is new, and was cut short. Samples of a build never can.
  [[nodiscard]] bool is_undecided() const {
    return patched.failure() != nullptr && !is_real() && unpatched->verdict == Verdict::incomplete;
  }
  [[nodiscard]] bool blames_patch() const {
    return patched.failure() != nullptr && !fails_anyway() && !is_undecided();
  }

  Report patched;
  std::optional<Report> unpatched{};
};

struct BuildReview {
  [[nodiscard]] std::size_t idle_lines() const {
    return static_cast<std::size_t>(std::ranges::count(runs_by_line, 0U));
  }

  sim::Build build;
  std::optional<sim::Build> baseline;
  real::Focus focus;
  std::vector<std::uint64_t> runs_by_line{};  // in how many each of the focus's has run
};

struct Review {
  // Something that keeps the review from being a pass.
  void fall_short(Verdict verdict, std::string why);

  // Those that are the patch's: on the build, then of a search, and then of random runs.
  void put_failures_first();

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] sim::JsonObject json() const;

  std::string subject;  // the diff's files, or else the settings
  std::vector<ChangedFunction> functions{};
  std::string model_patch{};  // the settings that switch it on
  std::vector<RunPair> pairs{};
  std::optional<BuildReview> build{};
  std::vector<std::string> not_searched{};
  std::optional<Verdict> shortfall{};
  double seconds = 0;
};

// For a share of the time, which a message may quote.
double in_whole_milliseconds(double seconds);

// Plain text of 72 columns.
std::string review_text(const Review& review);

}  // namespace walsim::cli
