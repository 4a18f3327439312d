#include "outside_posterior.hpp"

#include <algorithm>
#include <cmath>

#include "event_file.hpp"
#include "hdf5.hpp"
#include "ligeia/data/outside_draws.hpp"

namespace ligeia {
namespace {

Names hubble_names() { return {"H0", "H_0"}; }

}  // namespace

void with_outside_table(const std::filesystem::path& file,
                        const std::function<void(const Table&)>& use) {
  if (hdf5::has_signature(file)) {
    hdf5::read_file(file, [&](const hdf5::Group& root) {
      use(hdf5::table_of(hdf5::has_group(root, "posterior") ? root.getGroup("posterior") : root));
    });
  } else if (is_json(file)) {
    with_event_file(file, [&](const EventFile& result) {
      if (result.posteriors.size() != 1) throw InputError("it holds several posteriors; save one");
      use(result.posteriors.begin()->second.table());
    });
  } else {
    use(TextTable(file, hubble_names()).numbers());
  }
}

std::string hubble_column(const Table& table) { return table.require(hubble_names()); }

bool is_grid(const std::vector<double>& values) {
  return std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater());
}

Columns read_outside_draws(const std::filesystem::path& file, const Names& names) {
  Columns draws;
  const auto read = [&](const Table& table) {
    std::map<std::string, std::string> spelt{{"H0", hubble_column(table)}};
    for (const std::string& name : names) spelt.emplace(name, table.find({name}));
    std::erase_if(spelt, [](const auto& entry) { return entry.second.empty(); });
    Names wanted{table.find({"weights", "weight"})};
    for (const auto& entry : spelt) wanted.push_back(entry.second);
    Columns columns = table.read(wanted);
    require_equal_weights(columns[wanted[0]], wanted[0]);
    for (const auto& [name, spelling] : spelt) {
      draws[name] = columns[spelling];
      if (!std::ranges::all_of(draws[name], [](double x) { return std::isfinite(x); }))
        throw InputError("{}: not every row is a finite number; remove those that are not",
                         spelling);
    }
    if (is_grid(draws["H0"])) throw InputError("its H0 is in order, like a grid's; give draws");
  };
  in_context(file.string(), [&] { with_outside_table(file, read); });
  return draws;
}

}  // namespace ligeia
