#include "overlay.hpp"

#include <boost/algorithm/string.hpp>
#include <ranges>

#include "json_input.hpp"
#include "ligeia/analysis/config_source.hpp"
#include "summary_file.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using InputJson = nlohmann::json;

constexpr std::size_t kMaxBases = 16;

/// Null if `object` is none, or lacks the key in any letter case.
template <class Object>
Object* member(Object& object, const std::string& key) {
  if (!object.is_object()) return nullptr;
  for (auto item = object.begin(); item != object.end(); ++item) {
    if (same_name(item.key(), key)) return &*item;
  }
  return nullptr;
}

template <class Merge>
void merge_members(InputJson& object, const InputJson& changes, const Merge& merge) {
  for (const auto& [key, change] : changes.items()) {
    std::string known = key;
    for (const auto& item : object.items()) {
      if (same_name(item.key(), key)) known = item.key();
    }
    if (change.is_null()) {
      object.erase(known);
    } else {
      merge(boost::to_lower_copy(key), object[known], change);
    }
  }
}

void merge_deeply(const std::string& /*key*/, InputJson& value, const InputJson& change) {
  if (!change.is_object()) {
    value = change;
    return;
  }
  if (!value.is_object()) value = InputJson::object();
  merge_members(value, change, merge_deeply);
}

bool changes_kind(const InputJson& section, const InputJson& change, const std::string& key) {
  const InputJson* before = member(section, key);
  const InputJson* after = member(change, key);
  return before != nullptr && after != nullptr && !same_name(before->dump(), after->dump());
}

void merge_section(const std::string& key, InputJson& section, const InputJson& change) {
  if (!change.is_object() || section.is_null()) {
    merge_deeply(key, section, change);
    return;
  }
  if (!section.is_object()) {
    if (key == "events" || key == "survey") section = {{"files", section}};
    if (key == "priors") section = {{"file", section}};
  }
  if (key == "priors") {
    merge_members(
        section, change,
        [](const std::string&, InputJson& prior, const InputJson& other) { prior = other; });
    return;
  }
  if ((key == "sampler" && changes_kind(section, change, "name")) ||
      (key == "sampler" && changes_kind(section, change, "variant")) ||
      (key == "stability" && changes_kind(section, change, "rule"))) {
    const InputJson* name = member(section, "name");
    section = name != nullptr ? InputJson{{"name", *name}} : InputJson::object();
  }
  merge_deeply(key, section, change);
}

/// Makes a config's paths whole, so that it means the same in another folder.
class Anchor {
 public:
  explicit Anchor(const fs::path& folder) : folder_(fs::absolute(folder / ".").parent_path()) {}

  void operator()(InputJson& config) const {  // NOLINT(misc-no-recursion)
    for (const auto& [key, inner] : {std::pair("events", "files"),
                                     {"events", "table"},
                                     {"survey", "files"},
                                     {"galaxies", "prior"},
                                     {"galaxies", "sky_maps"},
                                     {"priors", "file"}}) {
      if (InputJson* section = member(config, key)) paths(member(*section, inner));
    }
    for (const char* key : {"events", "injections", "survey", "sky_maps", "priors"})
      paths(member(config, key));
    if (InputJson* priors = member(config, "priors")) {
      for (InputJson& prior : *priors) paths(member(prior, "table"));
    }
    if (InputJson* network = member(config, "network")) {
      if (InputJson* detectors = member(*network, "detectors")) {
        for (InputJson& detector : *detectors) paths(member(detector, "noise_file"));
      }
    }
    if (InputJson* model = member(config, "model")) components(*model);
    if (InputJson* axes = member(config, "vary")) {
      for (InputJson& axis : *axes) {
        for (InputJson& variant : axis) (*this)(variant);
      }
    }
  }

 private:
  void paths(InputJson* value) const {
    if (value == nullptr || value->is_object()) return;
    // Iterating over a single value gives that value.
    for (InputJson& item : *value) {
      if (item.is_string()) item = (folder_ / Field(item).text()).string();
    }
  }

  void components(InputJson& value) const {  // NOLINT(misc-no-recursion)
    if (value.is_structured()) {
      for (InputJson& item : value) components(item);
    } else if (value.is_string() && boost::icontains(value.get<std::string>(), ".py:")) {
      paths(&value);
    }
  }

  fs::path folder_;
};

InputJson read_own(const fs::path& file) {
  if (!fs::is_directory(file)) return read_json(file);
  const InputJson summary = read_summary(file);
  return Field(summary).at("config").json();
}

InputJson with_bases(InputJson own, fs::path folder) {
  std::vector<InputJson> chain;
  chain.push_back(std::move(own));
  while (const auto name = Field(chain.back()).find("extends")) {
    if (chain.size() > kMaxBases)
      name->fail("over {} configs extend each other; is there a circle?", kMaxBases);
    const fs::path file = folder / name->text();
    *member(chain.back(), "extends") = nullptr;
    folder = file.parent_path();
    Anchor{folder}(chain.emplace_back(in_context(file.string(), [&] { return read_own(file); })));
  }
  InputJson whole = std::move(chain.back());
  for (const InputJson& changes : chain | std::views::reverse | std::views::drop(1))
    overlay(whole, changes);
  return whole;
}

/// "a.b=1" becomes {"a": {"b": 1}}.
InputJson parse_setting(const std::string& setting) {
  const std::size_t sign = setting.find('=');
  std::vector<std::string> keys;
  boost::split(keys, setting.substr(0, sign), [](char c) { return c == '.'; });
  for (std::string& key : keys) boost::trim(key);
  const std::string text = boost::trim_copy(setting.substr(sign + 1));
  if (sign == std::string::npos || text.empty() || std::ranges::count(keys, "") > 0)
    throw InputError("write KEY=VALUE, such as stability.max_variance=2");
  const auto quoted = [](const std::string& word) { return to_text(word); };
  std::string whole;
  for (const std::string& key : keys) whole += fmt::format("{{{}:", quoted(key));
  const bool is_json = text.find_first_of("[{\"") == 0 || InputJson::accept(text);
  return parse_json(whole + (is_json ? text : quoted(text)) + std::string(keys.size(), '}'));
}

}  // namespace

void overlay(InputJson& config, const InputJson& changes) {
  merge_members(config, changes, merge_section);
}

InputJson ConfigSource::read() const {
  // A dictionary gets a file's checks too.
  InputJson config =
      with_bases(content ? parse_json(content->dump()) : read_own(file), file.parent_path());
  for (const std::string& setting : settings) {
    in_context(fmt::format("--set {:.200}", setting), [&] {
      InputJson changes = parse_setting(setting);
      const Anchor to_working_folder(".");
      to_working_folder(changes);
      overlay(config, changes);
    });
  }
  return config;
}

}  // namespace ligeia
