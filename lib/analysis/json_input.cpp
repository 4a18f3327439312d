#include "json_input.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <fstream>
#include <set>

#include "data/files.hpp"

namespace ligeia {
namespace {

using InputJson = nlohmann::json;

constexpr std::uintmax_t kMaxBytes = 256 << 20;
constexpr int kMaxDepth = 32;
constexpr std::size_t kMaxKeys = 10000;

/// A parser callback that keeps nothing, since keeping values makes callbacks quadratic.
class StructureCheck {
 public:
  bool operator()(int depth, InputJson::parse_event_t event, const InputJson& parsed) {
    using Event = InputJson::parse_event_t;
    if (depth > kMaxDepth) throw InputError("it nests over {} deep; flatten it", kMaxDepth);
    if (event == Event::object_start) keys_.emplace_back();
    if (event == Event::object_end) keys_.pop_back();
    if (event == Event::key) {
      if (!keys_.back().insert(boost::to_lower_copy(parsed.get<std::string>())).second) {
        throw InputError("the key {} is given twice; keep one", parsed.dump());
      }
      if (keys_.back().size() > kMaxKeys) throw InputError("an object has over {} keys", kMaxKeys);
    }
    return event == Event::object_start || event == Event::array_start || event == Event::key;
  }

 private:
  std::vector<std::set<std::string>> keys_;
};

/// `input()` gives the text, each time from its start.
template <class Input>
InputJson parse_checked(const Input& input) {
  const auto parse = [&](const InputJson::parser_callback_t& callback) {
    return InputJson::parse(input(), callback, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  };
  try {
    parse(StructureCheck());
    return parse(nullptr);
  } catch (const InputJson::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{:.300}; correct the JSON, and save it as UTF-8",
                     message.substr(message.find(' ') + 1));
  }
}

}  // namespace

InputJson read_json(const std::filesystem::path& file) {
  require_file(file);
  if (std::filesystem::file_size(file) > kMaxBytes) {
    throw InputError("it is over {} MB; is it the right file?", kMaxBytes >> 20);
  }
  return parse_checked([&] { return std::ifstream(file); });
}

InputJson parse_json(const std::string& text) {
  return parse_checked([&] { return std::string_view(text); });
}

void Field::expect(bool holds, std::string_view what) const {
  if (!holds) fail("it is {:.60}; write {}", value_->dump(), what);
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  expect(value_->is_object(), "an object, {...}");
  for (const auto& item : value_->items()) {
    if (std::ranges::none_of(keys, [&](const auto& key) { return same_name(key, item.key()); })) {
      const std::string key = item.key().substr(0, 100);
      fail("the key {:?} is unknown here; {}", key, suggest(key, keys));
    }
  }
}

std::optional<Field> Field::find(const std::string& key) const {
  expect(value_->is_object(), "an object, {...}");
  for (const auto& item : value_->items()) {
    if (same_name(item.key(), key))
      return Field(item.value(), place_ + (place_.empty() ? "" : ".") + key);
  }
  return std::nullopt;
}

Field Field::at(const std::string& key) const {
  if (const auto found = find(key)) return *found;
  fail("{:?} is missing; add it", key);
}

std::vector<Field> Field::one_or_many() const {
  if (value_->is_array()) return items();
  return {*this};
}

std::vector<Field> Field::items() const {
  expect(value_->is_array(), "a list, [...]");
  std::vector<Field> fields;
  for (const InputJson& item : *value_) {
    fields.emplace_back(item, fmt::format("{}[{}]", place_, fields.size()));
  }
  return fields;
}

std::vector<Field> Field::pair(std::string_view form) const {
  std::vector<Field> both = items();
  if (both.size() != 2) fail("it has {} entries; write {}", both.size(), form);
  return both;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  expect(value_->is_object(), "an object, {...}");
  std::vector<std::pair<std::string, Field>> all;
  for (const auto& item : value_->items()) {
    all.emplace_back(item.key(), Field(item.value(),
                                       fmt::format("{}[{:?}]", place_, item.key().substr(0, 100))));
  }
  return all;
}

std::vector<std::string> Field::texts() const {
  if (!value_->is_array()) return {text()};
  std::vector<std::string> all;
  std::ranges::transform(items(), std::back_inserter(all), &Field::text);
  return all;
}

double Field::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

double Field::positive() const {
  expect(number() > 0, "a positive number");
  return number();
}

std::uint64_t Field::whole(std::uint64_t least, std::uint64_t most) const {
  const double value = number();
  const std::string what = fmt::format("a whole number from {} to {}", least, most);
  // 1e6 counts as whole too.
  expect(
      value_->is_number_unsigned() || (value >= 0 && value < 0x1p53 && value == std::floor(value)),
      what);
  const auto result = value_->get<std::uint64_t>();
  expect(result >= least && result <= most, what);
  return result;
}

double Field::between(double low, double high) const {
  expect(number() >= low && number() <= high, fmt::format("a number from {:g} to {:g}", low, high));
  return number();
}

std::uint64_t Field::seed() const { return whole(0, std::numeric_limits<std::uint64_t>::max()); }

bool Field::truth() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::string Field::text() const {
  expect(value_->is_string(), "text in quotes");
  const auto& content = value_->get_ref<const std::string&>();
  expect(content.size() < 5000 && !content.contains('\0'), "a short plain text");
  return boost::trim_copy(content);
}

std::size_t Field::choice(const std::vector<std::string>& choices) const {
  const std::string name = text();
  const auto found =
      std::ranges::find_if(choices, [&](const auto& c) { return same_name(c, name); });
  if (found == choices.end()) fail("{:?} is unknown; {}", name, suggest(name, choices));
  return found - choices.begin();
}

}  // namespace ligeia
