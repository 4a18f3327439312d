#include "ligeia/analysis/compare.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "json_input.hpp"
#include "summary_file.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> read_checksums(const Field& summary) {
  const Field sums = summary.at("inputs").at("sha256");
  return {sums.at("events").text(), sums.at("injections").text()};
}

RankedRun read_run(const fs::path& folder, const Field& summary) {
  if (summary.find("best"))
    throw InputError("it holds a fit, which has no evidence; use ligeia run");
  if (summary.find("combined"))
    throw InputError("it is a combination, which has no evidence; compare the runs themselves");
  if (summary.at("converged").json() != true) {
    throw InputError("the run has not converged; repeat it with a higher cap");
  }
  const std::optional<Evidence> evidence = read_evidence(summary);
  if (!evidence) throw InputError("it has no evidence; run it with the nested sampler");
  return {.folder = folder,
          .evidence = *evidence,
          .stability = summary.at("config").at("stability").json()};
}

/// ln(Z / F).
Measured within_cut(const Evidence& evidence) {
  const auto& [log_evidence, fraction] = evidence;
  return {log_evidence.value - std::log(fraction.value),
          std::hypot(log_evidence.error, fraction.error / fraction.value)};
}

Measured log10_ratio(const Measured& a, const Measured& b) {
  return {(a.value - b.value) / std::numbers::ln10,
          std::hypot(a.error, b.error) / std::numbers::ln10};
}

}  // namespace

std::vector<RankedRun> compare_runs(const std::vector<fs::path>& folders) {
  if (folders.empty()) throw InputError("there is nothing to compare; name some runs' folders");
  std::vector<RankedRun> runs;
  std::vector<std::string> data;
  for (const fs::path& folder : folders) {
    const nlohmann::json summary = read_summary(folder);
    in_context(folder.string(), [&] {
      runs.push_back(read_run(folder, Field(summary)));
      const std::vector<std::string> own = read_checksums(Field(summary));
      if (data.empty()) data = own;
      if (own == data) return;
      throw InputError("its {} differ from those of {}; evidences compare only on the same data",
                       own.back() == data.back() ? "events" : "injections", folders[0].string());
    });
  }
  std::ranges::stable_sort(runs, std::greater(),
                           [](const RankedRun& run) { return run.evidence.log_evidence.value; });
  for (auto run = runs.begin() + 1; run != runs.end(); ++run) {
    run->log10_bayes = log10_ratio(run->evidence.log_evidence, runs[0].evidence.log_evidence);
    run->log10_bayes_stable = log10_ratio(within_cut(run->evidence), within_cut(runs[0].evidence));
  }
  return runs;
}

std::string format_comparison(const std::vector<RankedRun>& runs) {
  constexpr const char* kRow = "{:<{}}{:>21}{:>9}{:>18}{:>18}\n";
  std::size_t width = 0;
  for (const RankedRun& run : runs) width = std::max(width, run.folder.string().size());
  const auto show = [](const Measured& one) {
    return fmt::format("{:.3f} +- {:.3f}", one.value, one.error);
  };
  std::string table = fmt::format(kRow, "", width, "ln Z", "F", "log10 B from Z", "from Z/F");
  for (const RankedRun& run : runs) {
    const bool best = &run == runs.data();
    table +=
        fmt::format(kRow, run.folder.string(), width, show(run.evidence.log_evidence),
                    fmt::format("{:.3g}", run.evidence.stable_fraction.value),
                    best ? "0" : show(run.log10_bayes), best ? "0" : show(run.log10_bayes_stable));
  }
  if (std::ranges::any_of(
          runs, [&](const RankedRun& run) { return run.stability != runs[0].stability; })) {
    table += "The runs have different stability rules, which these factors reflect too.\n";
  }
  return table;
}

}  // namespace ligeia
