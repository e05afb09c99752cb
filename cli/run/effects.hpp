// Which of the user's choices had any effect. A pass says nothing of a patch that never ran.
#pragma once

#include <string>
#include <vector>

#include "cli/run/report.hpp"
#include "sim/config/inquiry.hpp"

namespace walsim::cli {

// Give inquiry() to a search or a campaign, and its answers to judge(). Making one builds the
// system once for each choice, and can throw OutOfBudget.
class ChoiceEffects {
 public:
  explicit ChoiceEffects(const Scenario& scenario);

  // What a search or a campaign is to look out for.
  [[nodiscard]] const sim::Inquiry& inquiry() const { return inquiry_; }

  // Names what had no effect, and makes a pass vacuous if that is a patch or a bug.
  void judge(Report& report, const sim::Answers& answers) const;

 private:
  // A setting, a bug, or the patches that an extension always brings.
  struct Choice {
    std::string name;  // in JSON
    std::string text;
    bool is_patch = false;
    sim::Changes apply{};
    sim::Changes undo{};
    std::vector<sim::Patch> patches{};
    std::size_t first_question = 0;  // there is one for each patch, or else one for `undo`
    std::string home{};              // a scenario that is known to reach it
  };

  ChoiceEffects() = default;
  void add(Choice choice, const sim::Experiment& experiment, const sim::System& system);
  void ask_about(Choice choice);
  [[nodiscard]] static std::string where_it_runs(const Choice& choice, const std::string& here);

  std::vector<Choice> choices_;
  sim::Inquiry inquiry_;
};

}  // namespace walsim::cli
