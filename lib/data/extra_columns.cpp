#include "extra_columns.hpp"

#include <cmath>

#include "ligeia/core/error.hpp"

namespace ligeia {

std::vector<ExtraColumn> read_extras(const Table& table, std::span<const Column> columns) {
  std::vector<ExtraColumn> extras;
  for (const Column& column : columns) {
    const Names names{table.require({column.name}), table.find({column.prior_name()})};
    if (names[1].empty() && !column.drawn_uniformly) {
      throw InputError(
          "the density that {} was drawn from cannot be known; add a column {}, or declare it "
          "drawn_uniformly",
          column.name, column.prior_name());
    }
    Columns found = table.read(names);
    ExtraColumn& extra = extras.emplace_back(column, found[names[0]], found[names[1]]);
    extra.prior.resize(extra.values.size(), 1 / column.width());
  }
  return extras;
}

void check_extras(const MergerSamples& samples) {
  for (const auto& [column, values, prior] : samples.extras) {
    if (values.size() != samples.size()) {
      throw InputError("{} has {} rows, but the masses have {}; make them equal", column.name,
                       values.size(), samples.size());
    }
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row]) || values[row] < column.low || values[row] > column.high) {
        throw InputError("{}: row {} is {}; widen the model's range for it, [{}, {}]", column.name,
                         row, values[row], column.low, column.high);
      }
      if (prior[row] <= 0 || !std::isfinite(prior[row])) {
        throw InputError("{}: row {} is {}; every value must be positive and finite",
                         column.prior_name(), row, prior[row]);
      }
    }
  }
}

}  // namespace ligeia
