#include "cli/explore/prompt.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/explore/session_text.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/signals.hpp"

namespace walsim::cli {
namespace {

std::vector<std::string> help_row(const Verb& verb) {
  return {verb.name + " " + verb.operands, sim::join(verb.short_forms, ", "), verb.summary};
}

void show_help(Explorer& /*explorer*/, Phrase& phrase) {
  const auto name = phrase.word();
  phrase.finish();
  if (name) return print(format_table({help_row(verb_named(*name))}, 2));
  Table rows;
  for (const Verb& verb : sim::Registry<Verb>::all()) rows.push_back(help_row(verb));
  print(
      format_table(rows, 2) +
      wrap("",
           "A step is one access to shared memory or to a file. Tab completes, any name may be cut "
           "short, Enter repeats a move, and Ctrl-C stops one."));
}

void undo_move(Explorer& explorer, Phrase& phrase) {
  phrase.finish();
  if (explorer.earlier_runs.empty()) throw sim::InputError("there is nothing to undo");
  explorer.session.return_to(explorer.earlier_runs.back());
  explorer.earlier_runs.pop_back();
  print(standing_text(explorer.session));
}

const sim::Register<Verb> prompt_verbs{
    {"undo",
     {},
     "",
     "Take back the last command that moved, forwards or backwards",
     undo_move,
     Verb::Repeat::on_enter},
    {"help", {"h", "?"}, "[COMMAND]", "List the commands, or explain one", show_help},
    {"quit",
     {"q", "exit"},
     "",
     "Leave, as Ctrl-D does",
     [](Explorer& explorer, Phrase& phrase) {
       phrase.finish();
       explorer.has_quit = true;
     }},
};

// True if Enter should do it again.
bool obey(Explorer& explorer, const Words& words) {
  const Verb& verb = verb_named(words[0]);
  Phrase phrase(explorer.session, {words.begin() + 1, words.end()});
  sim::Schedule before = explorer.session.moves();
  verb.run(explorer, phrase);
  if (verb.name != "undo" && explorer.session.moves() != before) {
    explorer.earlier_runs.push_back(std::move(before));
  }
  return verb.repeat == Verb::Repeat::on_enter;
}

}  // namespace

ExitCode run_prompt(Explorer& explorer, const std::string& title) {
  const Session& session = explorer.session;
  LineReader reader([&](const Words& before) { return completions(session, before); });
  print(fmt::format("Exploring {}. `help` lists the commands.\n", styled(Style::bold, title)));
  if (session.route() && session.route()->failure) {
    print("In the trace, " + failure_text(*session.route()));
  }
  print(processes_table(session));

  ExitCode trouble = ExitCode::success;
  Words repeatable;
  while (!explorer.has_quit) {
    const std::optional<std::string> line = reader.read();
    if (!line) break;
    Words words = words_of(*line);
    if (words.empty()) words = repeatable;
    repeatable.clear();
    if (words.empty() || words[0].starts_with('#')) continue;
    try {
      if (obey(explorer, words)) repeatable = words;
    } catch (const sim::InputError& error) {
      warn(error.what());
      if (!reader.is_interactive()) trouble = std::max(trouble, ExitCode::bad_input);
    } catch (const sim::OutOfBudget& limit) {
      print(fmt::format("{}: {}.\n", styled(Style::doubtful, "Incomplete"), limit.what()));
      explorer.ran_out = true;
    } catch (const sim::ModelError& error) {
      // The steps so far can still be looked at and saved.
      warn(fmt::format("the model is at fault: {}", error.what()));
      explorer.session.return_to(session.moves());
      trouble = ExitCode::mismatch;
    }
  }
  if (interrupted() || (explorer.ran_out && !reader.is_interactive())) {
    trouble = std::max(trouble, ExitCode::incomplete);
  }
  return std::max(trouble, session.has_failed() ? ExitCode::violated : ExitCode::success);
}

}  // namespace walsim::cli
