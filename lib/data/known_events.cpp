#include "known_events.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <regex>

#include "ligeia/core/error.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {
namespace {

struct Row {
  const char* name;
  double far;
  bool black_holes;
  bool cosmology;
  const char* label;
};
constexpr auto kRows = std::to_array<Row>({
#include "known_events.inc"
});

struct Rule {
  std::string name;
  double far;
  bool (*takes)(const Row&);
  Names without;
};

const std::vector<Rule>& rules() {
  const auto black_holes = [](const Row& row) { return row.black_holes; };
  static const std::vector<Rule> all{
      {"gwtc3_bbh", 1,
       [](const Row& row) { return row.black_holes && run_of(row.name) <= Run::o3; }},
      {"gwtc4_bbh", 1, black_holes},
      {"gwtc4_bbh_152", 1, black_holes, {"GW231123"}},
      {"gwtc4_bbh_150", 1, black_holes, {"GW231123", "GW190521", "GW190412"}},
      {"gwtc4_cosmology", 0.25, [](const Row& row) { return row.cosmology; }},
      {"gwtc4_cosmology_bbh", 0.25,
       [](const Row& row) { return row.cosmology && row.black_holes; }}};
  return all;
}

/// The run that `value` falls in, given where each ends.
Run run_by(double value, const std::array<double, 4>& ends) {
  return static_cast<Run>(1 + std::ranges::upper_bound(ends, value) - ends.begin());
}

}  // namespace

std::string run_name(Run run) {
  constexpr std::array kNames{"unknown", "O1 and O2", "O3", "O4a", "O4b", "after O4b"};
  return kNames.at(std::min<std::size_t>(static_cast<std::size_t>(run), kNames.size() - 1));
}

Run run_at(double gps_time) {
  return gps_time > 1.12e9 ? run_by(gps_time, {1.21e9, 1.3e9, 1.39e9, 1422118818}) : Run::unknown;
}

Run run_of(const std::string& event) {
  const std::string name = find_event_name(event);
  return name.empty() ? Run::unknown
                      : run_by(std::stod(name.substr(2, 6)), {180101, 210101, 240201, 250129});
}

std::string find_event_name(const std::string& text) {
  static const std::regex name(R"(GW\d{6}(_\d{6})?(?!\d))", std::regex::icase);
  std::smatch match;
  return std::regex_search(text, match, name) ? boost::to_upper_copy(match.str()) : "";
}

std::string full_name(const std::string& event) {
  const std::string name = find_event_name(event);
  if (name.size() != event.size()) return event;
  const auto known = known_events().lower_bound(name);
  return known != known_events().end() && known->first.starts_with(name) ? known->first : name;
}

const EventList& known_events() {
  static const EventList list = [] {
    EventList all;
    for (const Row& row : kRows) all[row.name] = {.far = row.far, .label = row.label};
    return all;
  }();
  return list;
}

std::vector<std::string> selection_names() {
  Names names;
  std::ranges::transform(rules(), std::back_inserter(names), &Rule::name);
  return names;
}

Selection named_selection(const std::string& name) {
  const auto rule = std::ranges::find(rules(), name, &Rule::name);
  if (rule == rules().end())
    throw InputError("the selection {:?} is unknown; {}", name, suggest(name, selection_names()));
  Selection selection{.far = rule->far};
  for (const Row& row : kRows) {
    if (rule->takes(row)) selection.events.emplace_back(row.name);
  }
  for (const std::string& event : rule->without) std::erase(selection.events, full_name(event));
  return selection;
}

EventList read_event_table(const std::filesystem::path& file) {
  const Names name_aliases{"commonName", "name", "event"};
  const Names far_aliases{"far", "far_per_yr", "min_far_per_yr"};
  const Names snr_aliases{"network_matched_filter_snr", "network_snr", "snr"};
  Names keys = name_aliases;
  for (const Names* more : {&far_aliases, &snr_aliases})
    keys.insert(keys.end(), more->begin(), more->end());
  const TextTable text(file, keys);
  const Table table = text.numbers();
  const Names events = text.texts(table.require(name_aliases));
  const std::string snr = table.find(snr_aliases);
  const Names names{snr.empty() ? table.require(far_aliases) : table.find(far_aliases), snr,
                    table.find({"mass_2_source"}), table.find({"version"})};
  Columns columns = table.read(names);
  columns[""].assign(events.size(), kUnknown);

  std::vector<std::size_t> rows(events.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = i;
  std::ranges::stable_sort(rows, {},
                           [&](std::size_t i) { return std::fmax(columns[names[3]][i], 0); });
  EventList list;
  for (const std::size_t i : rows) {
    const auto [entry, fresh] = list.try_emplace(full_name(events[i]));
    if (!fresh && names[3].empty())
      throw InputError("{:?} has two rows; keep one, or add a column 'version'", events[i]);
    EventFacts& facts = entry->second;
    for (const auto& [name, fact] :
         {std::pair(names[0], &facts.far), std::pair(names[1], &facts.snr),
          std::pair(names[2], &facts.mass_2)}) {
      if (!std::isnan(columns[name][i])) *fact = columns[name][i];
    }
  }
  return list;
}

}  // namespace ligeia
