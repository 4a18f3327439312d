#include "sweep_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "concerns.hpp"
#include "data/files.hpp"
#include "ligeia/analysis/compare.hpp"
#include "summary_file.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using Cells = std::vector<std::string>;

struct Interval {
  double centre = 0;
  double low = 0;
  double high = 0;
};

struct Result {
  std::string name;
  std::string verdict;
  std::vector<std::optional<Interval>> intervals;
  std::size_t data_set = 0;  ///< From 1, if it has an evidence.
  std::optional<RankedRun> rank;
};

std::optional<Interval> find_interval(const Json& summary, const std::string& name, bool by_mode) {
  const Json& holder = name == "R0" && summary.contains(name) ? summary : summary.at("parameters");
  if (!holder.contains(name)) return std::nullopt;
  const Json& ends = holder[name].at(by_mode ? "shortest_68" : "interval_68");
  return Interval{holder[name].at(by_mode ? "mode" : "median"), ends.at(0), ends.at(1)};
}

std::vector<Result> read_results(const SweepTable& table, const fs::path& folder) {
  std::vector<Result> results;
  std::vector<Json> data_sets;
  for (const auto& [name, absence] : table.rows) {
    Result& result = results.emplace_back(name, absence);
    result.intervals.resize(table.columns.size());
    if (!absence.empty()) continue;
    const Json summary = read_ordered_summary(folder / name);
    const std::vector<Concern> concerns = find_concerns(summary);
    if (std::ranges::any_of(concerns, &Concern::grave)) {
      result.verdict = summary.at("converged") == true ? "unsound" : "not converged";
      continue;
    }
    result.verdict = concerns.empty() ? "sound" : "caution";
    for (std::size_t c = 0; c < table.columns.size(); ++c)
      result.intervals[c] = find_interval(summary, table.columns[c].parameter, table.by_mode);
    if (!summary.contains("log_evidence")) continue;
    const Json& sums = summary.at("inputs").at("sha256");
    const Json data = Json::array({sums.at("events"), sums.at("injections")});
    result.data_set = std::ranges::find(data_sets, data) - data_sets.begin() + 1;
    if (result.data_set > data_sets.size()) data_sets.push_back(data);
  }
  for (std::size_t set = 1; set <= data_sets.size(); ++set) {
    std::vector<fs::path> folders;
    for (const Result& result : results) {
      if (result.data_set == set) folders.push_back(folder / result.name);
    }
    for (const RankedRun& run : compare_runs(folders))
      std::ranges::find(results, run.folder.filename().string(), &Result::name)->rank = run;
  }
  return results;
}

/// The centre, and its distances up and down, to two figures of the shorter one.
std::array<std::string, 3> rounded(const Interval& interval) {
  const double up = interval.high - interval.centre;
  const double down = interval.centre - interval.low;
  const double scale = std::max(std::min(up, down), (up + down) / 10);
  const int decimals =
      scale > 0 ? std::max(0, 1 - static_cast<int>(std::floor(std::log10(scale)))) : 3;
  const auto show = [&](double value) {
    return fmt::format("{:.{}f}", value, std::max(decimals, 1));
  };
  return {show(interval.centre), show(up), show(down)};
}

struct Style {
  std::string_view interval;
  std::string_view measured;
  std::string (*text)(const std::string&);
};

std::string as_latex(const std::string& text) {
  std::string safe;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || c == ' ' || c == '.' || c == '-' || c > 127;
    if (c == '_') safe += '\\';
    safe += plain || c == '_' ? std::string(1, static_cast<char>(c))
                              : fmt::format("\\symbol{{{}}}", static_cast<int>(c));
  }
  return safe;
}

std::vector<Cells> cells_of(const std::vector<Result>& results, bool with_data_set,
                            const Style& style) {
  std::vector<Cells> rows;
  for (const Result& result : results) {
    Cells& cells = rows.emplace_back(Cells{style.text(result.name)});
    for (const std::optional<Interval>& interval : result.intervals) {
      const auto parts = rounded(interval.value_or(Interval()));
      cells.push_back(
          interval ? fmt::format(fmt::runtime(style.interval), parts[0], parts[1], parts[2]) : "");
    }
    const RankedRun rank = result.rank.value_or(RankedRun());
    for (const Measured& factor : {rank.log10_bayes, rank.log10_bayes_stable}) {
      const std::string text =
          factor.error > 0 ? fmt::format(fmt::runtime(style.measured), factor.value, factor.error)
                           : "0";
      cells.push_back(result.rank ? text : "");
    }
    if (with_data_set) cells.push_back(result.rank ? std::to_string(result.data_set) : "");
    cells.push_back(result.verdict);
  }
  return rows;
}

std::string aligned(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Cells& cells : rows) {
    for (std::size_t c = 0; c < cells.size(); ++c) widths[c] = std::max(widths[c], cells[c].size());
  }
  std::string text;
  for (const Cells& cells : rows) {
    text += fmt::format("{:<{}}", cells[0], widths[0]);
    for (std::size_t c = 1; c < cells.size(); ++c)
      text += fmt::format("  {:>{}}", cells[c], widths[c]);
    text += "\n";
  }
  return text;
}

std::string to_csv(const SweepTable& table, const std::vector<Result>& results) {
  std::string text = "run,verdict";
  for (const SweepTable::Column& column : table.columns)
    text += fmt::format(",{0},{0}_low,{0}_high", column.parameter);
  text +=
      ",data_set,log_evidence,log_evidence_error,stable_fraction,log10_bayes,log10_bayes_error,"
      "log10_bayes_stable,log10_bayes_stable_error\n";
  for (const Result& result : results) {
    text += fmt::format("{},{}", result.name, result.verdict);
    for (const std::optional<Interval>& one : result.intervals)
      text += one ? fmt::format(",{},{},{}", one->centre, one->low, one->high) : ",,,";
    const RankedRun rank = result.rank.value_or(RankedRun());
    const std::array numbers{rank.evidence.log_evidence.value,
                             rank.evidence.log_evidence.error,
                             rank.evidence.stable_fraction.value,
                             rank.log10_bayes.value,
                             rank.log10_bayes.error,
                             rank.log10_bayes_stable.value,
                             rank.log10_bayes_stable.error};
    text += result.rank ? fmt::format(",{},{}\n", result.data_set, fmt::join(numbers, ","))
                        : std::string(numbers.size() + 1, ',') + "\n";
  }
  return text;
}

}  // namespace

std::string SweepTable::write(const fs::path& folder) const {
  const std::vector<Result> results = read_results(*this, folder);
  const bool several = std::ranges::max(results, {}, &Result::data_set).data_set > 1;
  Cells heads{""};
  Cells symbols{"Run"};
  for (const auto& [parameter, latex] : columns) {
    heads.push_back(parameter);
    symbols.push_back(latex.empty() ? as_latex(parameter) : fmt::format("${}$", latex));
  }
  heads.insert(heads.end(), {"log10 B from Z", "from Z/F"});
  symbols.insert(symbols.end(), {R"($\log_{10} B$ from $Z$)", "from $Z/F$"});
  for (Cells* line : {&heads, &symbols}) {
    if (several) line->emplace_back("Data set");
    line->emplace_back("Verdict");
  }
  const std::string note = fmt::format("{} 68% intervals. Bayes factors are over the best run{}.",
                                       by_mode ? "Modes and shortest" : "Medians and",
                                       several ? " on the same data set" : "");

  std::vector<Cells> lines = cells_of(
      results, several, {"{} +{} -{}", "{:.2f} +- {:.2f}", [](const std::string& s) { return s; }});
  lines.insert(lines.begin(), heads);
  const std::string text = aligned(lines) + note + "\n";
  std::string latex =
      fmt::format("% {}\n\\begin{{tabular}}{{l{}}}\n\\hline\n{} \\\\\n\\hline\n", note,
                  std::string(symbols.size() - 1, 'c'), fmt::join(symbols, " & "));
  for (const Cells& cells :
       cells_of(results, several, {"${}^{{+{}}}_{{-{}}}$", R"(${:.2f} \pm {:.2f}$)", as_latex}))
    latex += fmt::format("{} \\\\\n", fmt::join(cells, " & "));
  replace_file(folder / "table.txt", text);
  replace_file(folder / "table.csv", to_csv(*this, results));
  replace_file(folder / "table.tex", latex + "\\hline\n\\end{tabular}\n");
  return text;
}

}  // namespace ligeia
