// One self-contained page. It holds each trace as it is saved, with its story and its pictures; the
// scripts in page/ draw them.
#include <algorithm>
#include <map>

#include "cli/export/formats.hpp"
#include "cli/export/page_files.hpp"
#include "cli/export/story.hpp"
#include "cli/picture/scene.hpp"
#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"
#include "sim/trace/json.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

using sim::Json;
using sim::JsonObject;

// Each element of `items` through its own as_json().
template <class Item>
Json as_json(const std::vector<Item>& items);

JsonObject as_json(const PagePicture::Piece& piece) {
  return JsonObject().add("from", piece.from).add("to", piece.to).add("leftover", piece.leftover);
}

JsonObject as_json(const PagePicture& page) {
  JsonObject object;
  if (page.address) object.add("address", page.address->value);
  return object.add("pieces", as_json(page.pieces))
      .add("used", page.used)
      .add("text", page.text)
      .add("torn", page.is_torn);
}

JsonObject as_json(const PositionPicture& position) {
  return JsonObject()
      .add("label", position.label)
      .add("cell", position.cell)
      .add("lsn", position.lsn.value);
}

JsonObject as_json(const SlotPicture& slot) {
  return JsonObject()
      .add("index", slot.index)
      .add("xlblocks", slot.xlblocks.value)
      .add("page", as_json(slot.page));
}

JsonObject as_json(const FilePicture& file) {
  return JsonObject()
      .add("name", file.name)
      .add("cell", file.cell)
      .add("segno", file.segno.value)
      .add("start", file.start.value)
      .add("pages", as_json(file.pages))
      .add("written", file.pages_written)
      .add("unsynced", file.unsynced);
}

JsonObject as_json(const DescriptorPicture& descriptor) {
  return JsonObject()
      .add("process", descriptor.process)
      .add("variable", descriptor.variable)
      .add("openedAs", descriptor.opened_as)
      .add("file", descriptor.file)
      .add("segnoVariable", descriptor.segno_variable)
      .add("segno", descriptor.segno)
      .add("disagree", descriptor.disagree);
}

JsonObject as_json(const WaitPicture& wait) {
  return JsonObject().add("cell", wait.cell).add("text", wait.text);
}

JsonObject as_json(const sim::Highlight& highlight) {
  return JsonObject()
      .add("step", highlight.step + 1)
      .add("text", highlight.text)
      .add("in", highlight.function)
      .add("fault", highlight.is_fault);
}

JsonObject as_json(const Arrow& arrow) {
  return JsonObject()
      .add("kind", arrow.kind_name())
      .add("from", arrow.from + 1)
      .add("to", arrow.to + 1)
      .add("name", arrow.name);
}

template <class Item>
Json as_json(const std::vector<Item>& items) {
  std::vector<JsonObject> objects;
  for (const Item& item : items) objects.push_back(as_json(item));
  return sim::to_json(objects);
}

// Most of a picture stays the same from step to step, so the page holds each part once.
class PictureParts {
 public:
  // For each moment of the trace, the number of its list of servers.
  std::vector<std::size_t> add(const sim::Trace& trace) {
    Scene scene(trace);
    std::vector<std::size_t> moments = {number(scene)};
    for (const sim::TraceStep& step : trace.steps) {
      scene.apply(step);
      const bool changes = std::ranges::any_of(step.effects, [](const sim::Effect& effect) {
        using Kind = sim::Effect::Kind;
        return changes_cell(effect) || effect.kind == Kind::private_write ||
               effect.kind == Kind::restart;
      });
      moments.push_back(changes ? number(scene) : moments.back());
    }
    return moments;
  }

  [[nodiscard]] Json all() const { return {json_lines(parts_)}; }

 private:
  std::size_t number(const Json& part) {
    const auto [found, is_new] = numbers_.try_emplace(part.text, parts_.size());
    if (is_new) parts_.push_back(part.text);
    return found->second;
  }

  std::size_t number(const Scene& scene) {
    std::vector<JsonObject> servers;
    for (const ServerPicture& server : scene.pictures()) {
      servers.push_back(JsonObject()
                            .add("prefix", server.prefix)
                            .add("state", server.state)
                            .add("ringSize", server.ring_size)
                            .add("positions", number(as_json(server.positions)))
                            .add("ring", number(as_json(server.ring)))
                            .add("files", number(as_json(server.files)))
                            .add("descriptors", number(as_json(server.descriptors)))
                            .add("waits", number(as_json(server.waits))));
    }
    return number(sim::to_json(servers));
  }

  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> parts_;
};

std::string page_data(const std::vector<ShownRun>& runs) {
  PictureParts parts;
  std::vector<JsonObject> objects;
  for (const ShownRun& run : runs) {
    const Story story(*run.trace);
    const std::string property = run.trace->failure ? run.trace->failure->violation.property : "";
    objects.push_back(JsonObject()
                          .add("name", run.name)
                          .add("setup", run.setup)
                          .add("remark", run.remark)
                          .add("outcome", run.trace->failure ? sim::outcome_text(property) : "")
                          .add("deed", run.trace->failure ? sim::deed_text(property) : "")
                          .add("sameUpTo", parting_step(*runs[0].trace, *run.trace))
                          .add("lanes", story.lanes)
                          .add("summary", as_json(story.summary))
                          .add("arrows", as_json(story.arrows))
                          .add("pictures", parts.add(*run.trace))
                          .add("trace", Json{sim::write_trace(*run.trace)}));
  }
  return to_json(JsonObject().add("runs", objects).add("parts", parts.all())).text;
}

std::string with_escapes(std::string_view text, const std::map<char, std::string_view>& escapes) {
  sim::make_room(2 * text.size());  // for this copy, and that in the page
  std::string special;
  for (const auto& [c, escape] : escapes) special += c;
  std::string result;
  for (std::size_t end = 0; (end = text.find_first_of(special)) != text.npos;) {
    result.append(text.substr(0, end)).append(escapes.at(text[end]));
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

std::string html_text(std::string_view text) {
  return with_escapes(text, {{'<', "&lt;"}, {'&', "&amp;"}});
}

// For a mail reader or an archive that runs no scripts.
std::string plain_summary(const sim::Trace& trace) {
  std::string text = trace_title(trace) + "\n";
  if (trace.failure) text += sim::full_message(*trace.failure) + "\n\n";
  for (const sim::Highlight& event : Story(trace).summary) {
    text += std::to_string(event.step + 1) + "\t" + trace.steps[event.step].process + " " +
            event.text + "\n";
  }
  return text;
}

}  // namespace

std::string html_export(const std::vector<ShownRun>& runs) {
  const std::map<std::string_view, std::string> fillings = {
      {"title", html_text(trace_title(*runs[0].trace))},
      {"summary", html_text(plain_summary(*runs[0].trace))},
      {"style", std::string(kPageStyle)},
      {"script", std::string(kPageScript)},
      // In JSON, "<" can only be inside a string.
      {"data", with_escapes(page_data(runs), {{'<', "\\u003c"}})}};
  // In one pass, so that no filling is taken for a {{placeholder}}.
  std::string page;
  std::string_view rest = kPageHtml;
  for (std::size_t open = 0; (open = rest.find("{{")) != rest.npos;) {
    const std::size_t close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(fillings.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  return page.append(rest);
}

}  // namespace walsim::cli
