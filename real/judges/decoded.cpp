#include "real/judges/decoded.hpp"

#include <fmt/core.h>

#include <charconv>

#include "real/server/session.hpp"

namespace walsim::real {
namespace {

// Places in pgoutput's messages, in version 1 of its protocol.
constexpr std::size_t kRelationAt = 1;
constexpr std::size_t kNamespaceAt = 5;
constexpr std::size_t kFirstValueAt = 13;
constexpr std::size_t kFlagsAt = 1;
constexpr std::size_t kPrefixAt = 10;
constexpr std::size_t kLengthSize = 4;

std::string_view rest_of(std::string_view bytes, std::size_t from) {
  return bytes.substr(std::min(from, bytes.size()));
}

}  // namespace

std::size_t Decoded::entry_numbered(std::string_view digits) const {
  std::size_t entry = ledger_.size();
  if (std::from_chars(digits.begin(), digits.end(), entry).ptr != digits.end() ||
      entry >= ledger_.size()) {
    throw Discrepancy{"decodes something that nobody has inserted"};
  }
  return entry;
}

std::optional<std::size_t> Decoded::read_row(std::string_view message) const {
  if (number_at(message, kRelationAt, kLengthSize) != table_) return std::nullopt;
  return entry_numbered(rest_of(message, kFirstValueAt));
}

// Nothing for one of the user's own.
std::optional<std::size_t> Decoded::read_message(std::string_view message) const {
  const std::string_view rest = rest_of(message, kPrefixAt);
  const std::string_view prefix = rest.substr(0, rest.find('\0'));
  if (!prefix.starts_with(kMessagePrefixStart)) return std::nullopt;
  const std::size_t entry = entry_numbered(prefix.substr(kMessagePrefixStart.size()));
  const std::string_view content = rest_of(rest, prefix.size() + 1 + kLengthSize);
  const std::string pattern = message_pattern(entry);
  const std::string_view repeats = rest_of(content, pattern.size());
  if (content.size() != ledger_[entry].message ||
      !pattern.starts_with(content.substr(0, pattern.size())) || !content.starts_with(repeats)) {
    throw Discrepancy{
        fmt::format("decodes the message \"{}\" with other bytes than were inserted", prefix)};
  }
  return entry;
}

bool Decoded::take(std::string_view message, model::Lsn lsn) {
  using namespace std::string_view_literals;
  const char kind = message.empty() ? '\0' : message.front();
  if (kind == 'B') transaction_ = Parts{};
  if (kind == 'R' && rest_of(message, kNamespaceAt).starts_with("public\0walsim\0"sv)) {
    table_ = number_at(message, kRelationAt, kLengthSize);
  }
  if (kind == 'M' && number_at(message, kFlagsAt, 1) == 0) {
    complete({.message = read_message(message)}, lsn);
    return true;
  }
  if (kind != 'I' && kind != 'M' && kind != 'C') return false;
  if (!transaction_) throw Discrepancy{"decodes part of a transaction that has not begun"};
  if (kind == 'C') {
    complete(*std::exchange(transaction_, {}), lsn);
    return true;
  }
  const std::optional<std::size_t> entry = kind == 'I' ? read_row(message) : read_message(message);
  std::optional<std::size_t>& part = kind == 'I' ? transaction_->row : transaction_->message;
  if (entry && std::exchange(part, entry))
    throw Discrepancy{"decodes more in a transaction than it had"};
  return false;
}

void Decoded::complete(const Parts& parts, model::Lsn lsn) {
  if (const std::optional<std::size_t> entry = parts.row ? parts.row : parts.message) {
    const Entry& wanted = ledger_[*entry];
    if (wanted.has_row != (parts.row == entry) ||
        wanted.message.has_value() != (parts.message == entry)) {
      throw Discrepancy{
          fmt::format("decodes only part of the transaction that ends at {}", to_string(lsn))};
    }
    has_come_.resize(ledger_.size());
    if (has_come_[*entry] && *entry >= forgiven_)
      throw Discrepancy{fmt::format("decodes what ends at {} twice", to_string(lsn))};
    has_come_[*entry] = true;
    while (first_missing_ < has_come_.size() && has_come_[first_missing_]) ++first_missing_;
  }
  reach(lsn);
}

void Decoded::forgive() {
  restart();
  forgiven_ = ledger_.size();
  first_missing_ = std::max(first_missing_, forgiven_);
}

void Decoded::reach(model::Lsn lsn) {
  if (transaction_) return;
  position_ = std::max(position_, lsn);
  if (const std::optional<std::size_t> entry = missing(lsn)) {
    throw Discrepancy{fmt::format("has decoded up to {}, and left out what ends by {}",
                                  to_string(lsn), to_string(*ledger_[*entry].due))};
  }
}

std::optional<std::size_t> Decoded::missing(model::Lsn lsn) const {
  for (std::size_t entry = first_missing_; entry < ledger_.size(); ++entry) {
    const bool has_come = entry < has_come_.size() && has_come_[entry];
    if (!has_come && ledger_[entry].due && *ledger_[entry].due <= lsn) return entry;
  }
  return std::nullopt;
}

}  // namespace walsim::real
