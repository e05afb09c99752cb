// The filesystem against a map of shared pointers.
#include "sim/process/fs/filesystem.hpp"

#include <map>

#include "properties/tests/generators.hpp"
#include "sim/process/execution.hpp"
#include "sim/run/fair.hpp"

namespace walsim::properties {
namespace {

using Name = std::uint64_t;
using Files = sim::FileSystem<Name, std::uint64_t>;
using Answers = std::vector<std::uint64_t>;

enum Call : std::uint8_t { kCreate, kOpen, kWrite, kRead, kRename, kUnlink, kList };

struct Request {
  Call call;
  std::uint64_t first;   // a name, or which of the descriptors
  std::uint64_t second;  // a new name, or a block
};

class Reference {
 public:
  Answers perform(const Request& request, std::uint64_t stamp) {
    const auto [call, first, second] = request;
    if (call == kList) return names();
    if (call == kCreate) {
      directory_[first] = std::make_shared<Blocks>();
      return {};
    }
    if (call == kRead || call == kWrite) {
      if (open_.empty()) return {};
      std::uint64_t& block = (*open_[first % open_.size()])[second];
      return {call == kRead ? block : std::exchange(block, stamp)};
    }
    if (!directory_.contains(first)) return {0};
    const File file = directory_[first];
    if (call == kOpen) open_.push_back(file);
    if (call != kOpen) directory_.erase(first);
    if (call == kRename) directory_[second] = file;
    return {1};
  }

 private:
  using Blocks = std::map<std::uint64_t, std::uint64_t>;
  using File = std::shared_ptr<Blocks>;

  [[nodiscard]] Answers names() const {
    Answers all;
    for (const auto& entry : directory_) all.push_back(entry.first);
    return all;
  }

  std::map<Name, File> directory_;
  std::vector<File> open_;
};

Answers perform(Files& files, std::vector<sim::Descriptor<Name>>& open, const Request& request,
                std::uint64_t stamp) {
  switch (request.call) {
    case kCreate:
      files.create(request.first);
      return {};
    case kOpen: {
      const auto descriptor = files.open(request.first);
      if (descriptor) open.push_back(*descriptor);
      return {descriptor.has_value()};
    }
    case kRename:
      return {files.rename(request.first, request.second)};
    case kUnlink:
      return {files.unlink(request.first)};
    case kList:
      return files.list([](Name /*name*/) { return true; });
    default:
      break;
  }
  if (open.empty()) return {};
  const sim::Descriptor<Name>& descriptor = open[request.first % open.size()];
  if (request.call == kRead) {
    return {files.pread(descriptor, [&](const auto& file) { return file.block(request.second); })};
  }
  return {files.pwrite(descriptor, [&](auto& file) {
    return std::exchange(file.edit_block(request.second), stamp);
  })};
}

RC_GTEST_PROP(FileSystem, AnswersAsAMapDoes, ()) {
  std::vector<Request> requests(any_between(0, 80));
  for (Request& request : requests) {
    request = {static_cast<Call>(any_between(kCreate, kList)), any_between(0, 3),
               any_between(0, 3)};
  }

  sim::System system;
  auto& files = system.make<Files>(system, "files", std::size_t{2});
  std::vector<Answers> answers;
  system.spawn("user", [&] {
    std::vector<sim::Descriptor<Name>> open;
    for (const Request& request : requests) {
      answers.push_back(perform(files, open, request, answers.size() + 1));
    }
  });
  sim::Execution run(system);
  run.start();
  finish_fairly(run, 1000);

  Reference reference;
  std::vector<Answers> expected;
  for (const Request& request : requests) {
    expected.push_back(reference.perform(request, expected.size() + 1));
  }
  RC_ASSERT(answers == expected);
}

}  // namespace
}  // namespace walsim::properties
